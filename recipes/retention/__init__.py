"""The `retention` suite: what is asked, and where it lies, is drawn at random."""
