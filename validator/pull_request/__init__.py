"""The rules for a pull request, whose commits are read from git as data."""
