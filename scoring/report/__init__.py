"""A board in each form that a reader takes: tables, LaTeX, JSON, CSV and a pandas frame."""
