"""Search a feature mask together with C and gamma."""

import numpy as np

from svmtune import Space
from svmtune.evaluation import SVMObjective


def mask_space(features):
    """log2 C, log2 gamma, and one switch for each feature."""
    switches = [f"use_{number}" for number in range(1, features + 1)]
    return Space(
        names=["log2_C", "log2_gamma", *switches],
        low=[-2, -15] + [0] * features,
        high=[15, 3] + [1] * features,
        default=[0, -np.log2(features)] + [1] * features,
        integer=[False, False] + [True] * features,
    )


def masked_svm(X, y, splits):
    def score(point):
        mask = point[2:] == 1
        if not mask.any():
            return np.nan
        return SVMObjective(X[:, mask], y, splits)(point[:2])

    return score
