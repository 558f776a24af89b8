"""Talking to a model behind an endpoint, and reading its replies."""
