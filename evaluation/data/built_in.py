"""Small data sets that need no download: scikit-learn's own, and ones that a rule defines."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd

_ROWS = 300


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


def _table(X: np.ndarray, y: np.ndarray, names: str = "") -> pd.DataFrame:
    """Rounded, so that the last bits of a sine cannot give two machines different data."""
    columns = names.split() or [f"x{number}" for number in range(1, X.shape[1] + 1)]
    last = {"target": y.round(4)} if y.dtype == float else {"class": y.astype(int)}
    return pd.DataFrame(X.round(4), columns=columns).assign(**last)


def _generated(generator: str, **settings: float) -> pd.DataFrame:
    from sklearn import datasets

    return _table(*getattr(datasets, generator)(n_samples=_ROWS, random_state=0, **settings))


def _diabetes() -> pd.DataFrame:
    from sklearn.datasets import load_diabetes

    return load_diabetes(as_frame=True, scaled=False).frame


def _tic_tac_toe() -> pd.DataFrame:
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
    boards = np.array(list(product((-1, 0, 1), repeat=9)))
    sums, lead = boards[:, lines].sum(axis=2), boards.sum(axis=1)
    x_won, o_won = (sums == 3).any(axis=1), (sums == -3).any(axis=1)
    is_over = np.where(o_won, ~x_won & (lead == 0), (x_won | boards.all(axis=1)) & (lead == 1))
    return _table(boards[is_over], x_won[is_over])[::2]


def _spirals() -> pd.DataFrame:
    generator, arm = _generator(), np.arange(_ROWS) % 2
    turned = 4 * np.pi * np.sqrt(generator.random_sample(_ROWS))
    points = turned * np.array([np.cos(turned + np.pi * arm), np.sin(turned + np.pi * arm)])
    return _table(points.T + generator.normal(0, 0.5, (_ROWS, 2)), arm)


def _coloured(rule: Callable[..., np.ndarray], dimensions: int = 2) -> pd.DataFrame:
    """Random points between -1 and 1, whose class is whether a rule's whole part is odd."""
    points = _generator().uniform(-1, 1, (_ROWS, dimensions))
    return _table(points, np.floor(rule(*points.T)).astype(int) % 2)


def _parity() -> pd.DataFrame:
    bits = np.array(list(product((0, 1), repeat=8)))
    return _table(bits, bits[:, :3].sum(axis=1) % 2)


def _measured(rule: Callable[..., np.ndarray], **ranges: tuple[float, float]) -> pd.DataFrame:
    """A function at random points, with noise of a tenth of its standard deviation."""
    generator = _generator()
    low, high = np.transpose(list(ranges.values()))
    X = generator.uniform(low, high, (_ROWS, len(ranges)))
    y = rule(*X.T)
    return _table(X, y + generator.normal(0, y.std() / 10, _ROWS), " ".join(ranges))


def _throw(speed: np.ndarray, angle: np.ndarray, height: np.ndarray) -> np.ndarray:
    up, along = speed * np.sin(np.radians(angle)), speed * np.cos(np.radians(angle))
    return along * (up + np.sqrt(up**2 + 2 * 9.81 * height)) / 9.81


def _reach(shoulder: np.ndarray, elbow: np.ndarray, wrist: np.ndarray) -> np.ndarray:
    return np.abs(1 + np.exp(1j * shoulder) * (1 + np.exp(1j * elbow) * (1 + np.exp(1j * wrist))))


def _ishigami(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


# Each has a summary, and a maker of its table, whose last column is the target.
Sets = dict[str, tuple[str, Callable[[], pd.DataFrame]]]
_TURN = (-np.pi, np.pi)
_CLASSIFICATION: Sets = {
    "iris": ("three irises (Fisher 1936)", lambda: _from_scikit_learn("load_iris")),
    "wine": ("three cultivars (Forina et al.)", lambda: _from_scikit_learn("load_wine")),
    "breast-cancer": (
        "Wisconsin diagnostic (Wolberg, Street and Mangasarian)",
        lambda: _from_scikit_learn("load_breast_cancer"),
    ),
    "monks-1": ("head equals body, or jacket is 1 (Thrun et al. 1991)", lambda: _monks(1)),
    "monks-2": ("exactly two attributes are 1 (Thrun et al. 1991)", lambda: _monks(2)),
    "balance-scale": ("which way a scale tips (Siegler 1976)", _balance_scale),
    "led": ("seven-segment digits with 10% noise (Breiman et al. 1984)", _led),
    "waveform": ("noisy mixtures of triangular waves (Breiman et al. 1984)", _waveform),
    "tic-tac-toe": ("whether x has won, in every second endgame (after Aha 1991)", _tic_tac_toe),
    "spirals": ("two noisy spirals (after Lang and Witbrock 1988)", _spirals),
    "checkerboard": ("4 × 4 squares", lambda: _coloured(lambda a, b: np.floor(2 * a) + 2 * b)),
    "rings": ("the rings of a target", lambda: _coloured(lambda a, b: 3.5 * np.hypot(a, b))),
    "stripes": ("diagonal stripes", lambda: _coloured(lambda a, b: 2 * (a + b))),
    "waves": ("wavy bands", lambda: _coloured(lambda a, b: 1.5 * b + np.sin(4 * a) / 2)),
    "pinwheel": ("ten sectors", lambda: _coloured(lambda a, b: 5 / np.pi * np.arctan2(a, b))),
    "octants": ("the sign of a product", lambda: _coloured(lambda a, b, c, _: a * b * c, 4)),
    "parity": ("the parity of three of eight bits", _parity),
    "shells": (
        "four nested shells of a normal distribution (Zhu et al. 2009)",
        lambda: _generated("make_gaussian_quantiles", n_features=3, n_classes=4),
    ),
}
_REGRESSION: Sets = {
    "diabetes": ("the disease's progress in a year (Efron et al. 2004)", _diabetes),
    "friedman-1": ("ten columns (Friedman 1991)", lambda: _generated("make_friedman1", noise=1)),
    "friedman-2": ("impedance (Friedman 1991)", lambda: _generated("make_friedman2", noise=125)),
    "friedman-3": ("phase shift (Friedman 1991)", lambda: _generated("make_friedman3", noise=0.1)),
    "sinc": ("sin(x) / x", lambda: _measured(lambda x: np.sinc(x / np.pi), x=(-10, 10))),
    "sombrero": (
        "sin(r) / r in the plane",
        lambda: _measured(lambda a, b: np.sinc(np.hypot(a, b) / np.pi), a=(-8, 8), b=(-8, 8)),
    ),
    "ishigami": (
        "sines that interact (Ishigami and Homma 1990)",
        lambda: _measured(_ishigami, a=_TURN, b=_TURN, c=_TURN),
    ),
    "rosenbrock": (
        "a curved valley (Rosenbrock 1960)",
        lambda: _measured(lambda a, b: (1 - a) ** 2 + 100 * (b - a**2) ** 2, a=(-2, 2), b=(-1, 3)),
    ),
    "projectile": (
        "how far a thrown stone flies",
        lambda: _measured(_throw, speed=(5, 30), angle=(0, 90), height=(0, 20)),
    ),
    "robot-arm": (
        "the reach of an arm with three joints",
        lambda: _measured(_reach, shoulder=_TURN, elbow=_TURN, wrist=_TURN),
    ),
}
BY_TASK = {"classification": _CLASSIFICATION, "regression": _REGRESSION}
BUILT_IN = _CLASSIFICATION | _REGRESSION
