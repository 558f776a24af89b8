"""The `rebuilt` suite: the official recipes on the upstream data, with one file for each task."""
