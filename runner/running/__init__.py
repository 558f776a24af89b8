"""Playing a suite to a system, resumably and side by side."""
