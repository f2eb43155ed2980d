"""Ready-made settings: the studies of the two papers, and the defaults of other kinds of study."""

from typing import Any, NamedTuple

import numpy as np

from svmtune.evaluation.resampling import NAMED_PROCEDURES


class Preset(NamedTuple):
    summary: str
    settings: dict[str, Any]


SIX_TUNERS = ["ga", "pso", "eda", "random", "grid", "default"]

_MANTOVANI = {
    "protocol": "single-cv",
    "folds": 10,
    "tuners": SIX_TUNERS,
    "budget": [2500],
    "repeats": 30,
    "drop_duplicates": True,
    "time": "none",
}

_LIBSVM_C = "log2_C=-5:15"
_LIBSVM_GAMMA = "log2_gamma=-15:3"
_WAINER = {
    "protocol": "nested",
    "outer": "kf2",
    "repeats": 1,
    "tuners": ["grid"],
    "resampling": [name for name in NAMED_PROCEDURES if name != "loo"],
    "baseline": "kf5",
    "binarise": True,
    "time": "none",
    # Appendix B drops the sets where no cross-validation has 5 test rows of each class. These two
    # limits leave out exactly those, and post-operative, which its table omits.
    "min_rows": 40,
    "min_class_rows": 10,
    # An even grid of 110 points on this box is libsvm's 11 × 10.
    "per_kernel": {
        "rbf": {"budget": [110], "space": f"{_LIBSVM_C},{_LIBSVM_GAMMA}"},
        "linear": {"budget": [11], "space": _LIBSVM_C},
        # The paper gives no grid for this kernel: 7 × 7 × 3, in libsvm's steps.
        "poly": {"budget": [147], "space": "log2_C=-5:7,log2_gamma=-13:-1,degree=2:4"},
    },
}

PRESETS = {
    "mantovani": Preset(
        "Six tuners at 2500 evaluations under single CV (Mantovani et al. 2015).", _MANTOVANI
    ),
    "mantovani-budgets": Preset(
        "The GA at 200, 2500, 5000 and 10000 evaluations (their Table II).",
        _MANTOVANI | {"tuners": ["ga"], "budget": [200, 2500, 5000, 10000]},
    ),
    "wainer": Preset(
        "19 resampling procedures with libsvm's grid under nested CV (Wainer and Cawley 2017).",
        _WAINER,
    ),
    "wainer-kernels": Preset(
        "kf2 and kf3 against kf5, for the linear and polynomial kernels (their Table 6).",
        _WAINER | {"kernel": ["linear", "poly"], "resampling": ["kf2", "kf3", "kf5"]},
    ),
}

# Single CV would reward the search that overfits its validation rows most.
_FEATURE_STUDY = {
    "tuners": ["ga", "pso", "gwo", "random", "filter", "all-columns", "default"],
    "budget": [300],
    "outer": 5,
    "resampling": [3],
    "repeats": 2,
}
# Under single CV, one rotation's test rows would be the next one's validation rows.
_FORECAST = {"outer": 5, "resampling": [3], "repeats": 3}


# As `tune` searches.
_KERNEL_CHOICE = {
    "tuners": ["auto"],
    "budget": ["auto"],
    "outer": 5,
    "resampling": [5],
    "repeats": 3,
}


def implied_defaults(given: dict[str, Any]) -> dict[str, Any]:
    """The defaults that differ from the first paper's, for the kind of study that was asked for."""
    kernels = given.get("kernel", "auto" if given.get("blend") else "")
    kernels = kernels.replace(" ", "").split(",") if isinstance(kernels, str) else np.ravel(kernels)
    defaults: dict[str, Any] = {}
    if given.get("lags"):
        # R² of a trending level is near 1 for any forecast.
        defaults |= _FORECAST | ({} if given.get("objective") else {"metric": "rmse"})
    if "auto" in list(kernels):
        defaults |= _KERNEL_CHOICE | {"kernel": ["auto"]}
    return defaults | (_FEATURE_STUDY if given.get("features") else {})
