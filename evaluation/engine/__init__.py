"""The compiled SVM engine. Start reading at `solver/dual.py`, and then at `fast.py`."""
