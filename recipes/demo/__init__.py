"""The `demo` suite: small episodes generated from a seed. There is one file for each task."""
