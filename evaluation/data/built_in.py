"""Small data sets that need no download: scikit-learn's own, and ones that a rule defines."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class BuiltIn:
    summary: str
    make: Callable[[], pd.DataFrame]  # the features, then a column `class` or `target`
    task: str = "classification"


def _generator() -> np.random.RandomState:
    # Unlike Generator, RandomState gives the same numbers in every release of NumPy.
    return np.random.RandomState(0)


def _from_scikit_learn(loader: str) -> pd.DataFrame:
    from sklearn import datasets

    bunch = getattr(datasets, loader)(as_frame=True)
    return bunch.data.assign(**{"class": bunch.target_names[bunch.target]})


def _monks(problem: int) -> pd.DataFrame:
    names = ["head", "body", "smiling", "holding", "jacket", "tie"]
    robots = pd.DataFrame(product(*(range(1, n + 1) for n in (3, 3, 2, 3, 4, 2))), columns=names)
    if problem == 1:
        positive = (robots["head"] == robots["body"]) | (robots["jacket"] == 1)
    else:
        positive = (robots == 1).sum(axis=1) == 2
    return robots.assign(**{"class": positive.astype(int)})


def _balance_scale() -> pd.DataFrame:
    names = ["left_weight", "left_distance", "right_weight", "right_distance"]
    scales = np.array(list(product(range(1, 6), repeat=4)))
    tilt = np.sign(scales[:, 2] * scales[:, 3] - scales[:, 0] * scales[:, 1])
    sides = np.array(["left", "balanced", "right"])[tilt + 1]
    return pd.DataFrame(scales, columns=names).assign(**{"class": sides})


def _led() -> pd.DataFrame:
    lit = ["abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"]
    digits = np.arange(300) % 10
    segments = np.array([[segment in lit[digit] for segment in "abcdefg"] for digit in digits])
    shown = segments ^ (_generator().random_sample(segments.shape) < 0.1)
    return pd.DataFrame(shown.astype(int), columns=list("abcdefg")).assign(**{"class": digits})


def _waveform() -> pd.DataFrame:
    generator = _generator()
    times = np.arange(1, 22)
    triangles = np.maximum(6 - np.abs(times - np.array([[11], [15], [7]])), 0)
    labels = np.arange(300) % 3
    first, second = triangles[np.array([(0, 1), (0, 2), (1, 2)])[labels].T]
    mix = generator.random_sample((len(labels), 1))
    waves = mix * first + (1 - mix) * second + generator.standard_normal(first.shape)
    frame = pd.DataFrame(waves.round(2), columns=[f"t{time}" for time in times])
    return frame.assign(**{"class": labels})


def built_in_names(task: str) -> list[str]:
    return [name for name, built_in in BUILT_IN.items() if built_in.task == task]


BUILT_IN = {
    "iris": BuiltIn("three irises (Fisher 1936)", partial(_from_scikit_learn, "load_iris")),
    "wine": BuiltIn("three cultivars (Forina et al.)", partial(_from_scikit_learn, "load_wine")),
    "breast-cancer": BuiltIn(
        "Wisconsin diagnostic (Wolberg, Street and Mangasarian)",
        partial(_from_scikit_learn, "load_breast_cancer"),
    ),
    "monks-1": BuiltIn("head equals body, or jacket is 1 (Thrun et al. 1991)", partial(_monks, 1)),
    "monks-2": BuiltIn("exactly two attributes are 1 (Thrun et al. 1991)", partial(_monks, 2)),
    "balance-scale": BuiltIn("which way a scale tips (Siegler 1976)", _balance_scale),
    "led": BuiltIn("seven-segment digits with 10% noise (Breiman et al. 1984)", _led),
    "waveform": BuiltIn("noisy mixtures of triangular waves (Breiman et al. 1984)", _waveform),
}
