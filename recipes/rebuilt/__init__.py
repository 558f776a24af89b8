"""The `rebuilt` suite: the official recipes, applied to the upstream files. A task a file."""
