"""The compiled SVM engine. Start reading at `solver.py`."""
