"""Sources, and the code that makes episodes from them. `table.py` lists the recipes."""
