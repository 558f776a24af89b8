"""Playing a suite to a system, with several workers and in a way that can be resumed."""
