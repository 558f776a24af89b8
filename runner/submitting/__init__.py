"""Turning predictions into a submission."""
