"""Find columns that give the target away: often ones recorded after the outcome was known."""

import numpy as np
import pandas as pd
from scipy import sparse

from svmtune.evaluation.data import Dataset
from svmtune.evaluation.data.wording import quoted
from svmtune.evaluation.preprocessing import text_columns
from svmtune.experiments.model.nested import Split

_CANDIDATES = 100
_LEAST_ACCURACY = 0.97
_MOST_ERRORS_LEFT = 0.1  # of those that guessing makes
_CHANCE = 1e-3  # that any column of noise would do the same


def find_giveaways(dataset: Dataset, splits: list[Split], units: int) -> dict[str, str]:
    """A sentence for each suspect column, by name. `units` counts the independent rows."""
    truth = pd.factorize(dataset.y)[0]
    shares = np.bincount(truth) / len(truth)
    needed = max(_LEAST_ACCURACY, 1 - _MOST_ERRORS_LEFT * (1 - shares.max()))
    log_allowed = np.log(_CHANCE / dataset.features)
    log_luck = units * (shares @ np.log(shares))  # of one order of the labels, among all
    names = dataset.layout.get("features") or range(1, dataset.features + 1)
    found = {}
    for position in _candidates(dataset, truth):
        name = str(names[position])
        if sparse.issparse(dataset.X):
            column = pd.Series(dataset.X[:, [position]].toarray()[:, 0])
        else:
            column = dataset.X.iloc[:, position]
        accuracy = _accuracy_alone(column, truth, splits)
        filled = np.flatnonzero(column.notna())
        if accuracy >= needed and log_luck < log_allowed:
            found[name] = f"Column {quoted(name)} alone predicts {accuracy:.1%} of held-out rows."
        elif len(filled) and not np.ptp(truth[filled]):
            independent = len(filled) * units / len(truth)
            if independent * np.log(shares[truth[filled[0]]]) < log_allowed:
                label = quoted(dataset.y[filled[0]])
                found[name] = f"Column {quoted(name)} is filled in only for class {label}."
    return found


def _candidates(dataset: Dataset, truth: np.ndarray) -> np.ndarray:
    """All columns or, in a wide table, the text and the numbers whose class means differ most."""
    X = dataset.X
    if X.shape[1] <= _CANDIDATES:
        return np.arange(X.shape[1])
    is_text = text_columns(X)
    if not sparse.issparse(X):
        X = X.iloc[:, ~is_text].to_numpy(float)
        X = np.nan_to_num(X - np.nan_to_num(X).mean(axis=0))
    members = sparse.csr_matrix((np.ones(len(truth)), (truth, np.arange(len(truth)))))
    sums, squares = members @ X, X.power(2) if sparse.issparse(X) else X**2
    sums = sums.toarray() if sparse.issparse(sums) else sums
    overall = sums.sum(axis=0) ** 2 / len(truth)
    between = (1 / np.bincount(truth)) @ sums**2 - overall
    total = np.asarray(squares.sum(axis=0)).ravel() - overall
    explained = np.divide(between, total, out=np.zeros(len(total)), where=total > 0)
    strongest = np.flatnonzero(~is_text)[np.argsort(-explained)[:_CANDIDATES]]
    return np.union1d(strongest, np.flatnonzero(is_text))


def _accuracy_alone(column: pd.Series, truth: np.ndarray, splits: list[Split]) -> float:
    """Predict the class most often seen with the same value or, for a new number, the nearest."""
    codes, values = pd.factorize(column, sort=True)
    is_number = column.dtype.kind == "f"
    hits = 0
    for train, test in splits:
        counts = np.zeros((len(values) + 1, truth.max() + 1))  # a missing value's code is -1
        np.add.at(counts, (codes[train], truth[train]), 1)
        seen = counts.sum(axis=1) > 0
        guesses = np.where(seen, counts.argmax(axis=1), counts.sum(axis=0).argmax())
        # A new level is still a filled cell, and being filled in may be what tells.
        guesses[:-1][~seen[:-1]] = counts[:-1].sum(axis=0).argmax()
        known = np.flatnonzero(seen[:-1])
        if is_number and len(known):
            numbers = values.to_numpy()
            borders = (numbers[known[1:]] + numbers[known[:-1]]) / 2
            guesses[:-1] = guesses[known[np.searchsorted(borders, numbers)]]
        hits += int(np.count_nonzero(guesses[codes[test]] == truth[test]))
    return hits / len(truth)
