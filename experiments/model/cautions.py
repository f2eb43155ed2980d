"""What a user should know before trusting the estimate, as plain sentences."""

from collections.abc import Iterator, Mapping

import numpy as np

from svmtune.evaluation.data import Dataset
from svmtune.evaluation.data.wording import counted, names_of, quoted
from svmtune.experiments.model.assessment import Assessment
from svmtune.experiments.model.duplicates import Duplicates
from svmtune.experiments.model.search import Recipe, describe_edges, edge_matters, edges
from svmtune.tuners import SearchResult

_IMBALANCE = 3  # the largest class over the smallest
_RARE = 5
_SHOWN_GIVEAWAYS = 5


def about_giveaways(giveaways: Mapping[str, str]) -> Iterator[str]:
    names = list(giveaways)
    for name in names[:_SHOWN_GIVEAWAYS]:
        yield (
            f"{giveaways[name]} It may give the target away (leakage). If it is not known at the "
            f"time of prediction, the estimate is too high: use --drop {quoted(name)}."
        )
    if others := names[_SHOWN_GIVEAWAYS:]:
        yield f"The same holds for {names_of(others)}."


def about_classes(dataset: Dataset, recipe: Recipe) -> Iterator[str]:
    counts = dataset.class_counts
    small, large = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    if counts[large] >= _IMBALANCE * counts[small]:
        advice = "Read the scores by class."
        if recipe.metric == "accuracy":
            advice = (
                "Accuracy favours the large class. If small ones matter as much, use "
                "--metric balanced_accuracy --class-weight balanced."
            )
        yield (
            f"The classes are imbalanced: {quoted(large)} has {counted(counts[large], 'row')} and "
            f"{quoted(small)} has {counts[small]:,}. {advice}"
        )
    if rare := [label for label, rows in counts.items() if rows < _RARE]:
        yield f"There are fewer than {_RARE} rows of {names_of(rare)}: too few for a sure score."


def about_repeats(dataset: Dataset, duplicates: Duplicates, held_together: bool) -> Iterator[str]:
    if dataset.replicates and dataset.group_column != dataset.replicates:
        yield (
            f"Column {quoted(dataset.replicates)} looks like an id that replicates share, but it "
            "is not the groups. If replicates fall in different folds, the estimate is too high."
        )
    if not duplicates.repeats:
        return
    found = f"Found {counted(duplicates.repeats, 'duplicate row')}, equal in every feature"
    if duplicates.conflicts:
        found += f"; the labels disagree in {counted(duplicates.conflicts, 'set')} of equal rows"
    if held_together:
        yield (
            f"{found}. Equal rows were kept in one fold, so they do not inflate the estimate. "
            "--drop-duplicates drops them, and --groups none takes them as independent."
        )
    elif duplicates.are_copies:
        yield (
            f"{found}. They may fall in different folds, so if they are copies the estimate is "
            "too high: use --drop-duplicates."
        )
    else:
        yield (
            f"{found}. Columns this coarse repeat by chance, and will in new data too, so they "
            "count as separate cases. If they are copies, use --drop-duplicates."
        )


def about_search(result: SearchResult, unconverged: int, timed_out: bool) -> Iterator[str]:
    if found := edges(result):
        advice = (
            "A wider --space may hold a better one."
            if edge_matters(result)
            else "Points inside it scored as well, so a wider space is unlikely to help."
        )
        yield f"{describe_edges(found)} {advice}"
    if timed_out:
        yield "The time limit cut the search short, so another run may give another result."
    if unconverged:
        yield f"{counted(unconverged, 'fit')} reached the iteration bound before converging."


def about_scores(assessment: Assessment) -> Iterator[str]:
    if not assessment.gain_over_guessing.low > 0:
        yield "These rows do not show that the model is better than guessing."
    scores = assessment.per_class
    if never := scores["class"][np.isnan(scores["precision"])].tolist():
        yield f"No held-out row was predicted to be {names_of(never)}."
