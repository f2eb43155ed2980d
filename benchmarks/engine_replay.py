"""Score recorded batches with whichever svmtune this Python has. `engine.py --against` runs it."""

import gc
import pickle
import sys
import time

import numpy as np

from svmtune.evaluation import SVMObjective

X, y, splits, batches = pickle.load(sys.stdin.buffer)
SVMObjective(X, y, splits)([0, -5])
gc.freeze()
began = time.process_time()
objective = SVMObjective(X, y, splits)
scores = np.concatenate([objective(points) for points in batches])
pickle.dump((time.process_time() - began, scores.tolist()), sys.stdout.buffer)
