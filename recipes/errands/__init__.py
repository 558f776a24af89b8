"""The errands suites: people's dialogues with an assistant, with values drawn from a seed."""
