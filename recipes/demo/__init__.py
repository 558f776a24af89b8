"""The `demo` suite: small episodes of every task type, generated from a seed. A task a file."""
