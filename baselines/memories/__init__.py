"""The systems that store texts and search them, and the reader that they share."""
