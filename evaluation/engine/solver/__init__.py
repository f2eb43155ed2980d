"""One solver, for the dual problem that `dual.py` states."""
