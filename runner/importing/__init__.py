"""Reading outputs that another harness wrote, and matching them to a suite's questions."""
