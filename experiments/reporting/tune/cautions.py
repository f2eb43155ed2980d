"""What a user should know of the columns, the rows and the search, whatever the task."""

from collections.abc import Iterator

from svmtune.evaluation.data.wording import counted, names_of, quoted
from svmtune.experiments.model.workflow import Tuning

_SHOWN_GIVEAWAYS = 5


def cautions(tuning: Tuning) -> list[str]:
    return [*_about_giveaways(tuning), *_about_repeats(tuning), *_about_search(tuning)]


def _about_giveaways(tuning: Tuning) -> Iterator[str]:
    names = list(tuning.giveaways)
    for name in names[:_SHOWN_GIVEAWAYS]:
        yield (
            f"Column {quoted(name)} {tuning.giveaways[name]}. If it is filled in only once the "
            f"outcome is known, it gives the target away: use --drop {quoted(name)}."
        )
    if others := names[_SHOWN_GIVEAWAYS:]:
        yield f"The same holds for {names_of(others)}."


def _about_repeats(tuning: Tuning) -> Iterator[str]:
    dataset, duplicates = tuning.dataset, tuning.duplicates
    if dataset.replicates and dataset.group_column != dataset.replicates:
        kept = duplicates.groups is not dataset.groups
        yield (
            f"Column {quoted(dataset.replicates)} looks like an id that replicates share. They "
            f"were {'kept in one fold too' if kept else 'taken as separate cases, as asked'}."
        )
    if not duplicates.repeats:
        return
    found = f"Found {counted(duplicates.repeats, 'duplicate row')}, equal in every feature"
    if duplicates.conflicts:
        found += f"; the targets disagree in {counted(duplicates.conflicts, 'set')} of equal rows"
    if duplicates.are_copies:
        yield (
            f"{found}. None was tested on a model that knew its twin, so they do not inflate the "
            "estimate. --drop-duplicates drops them, and --groups none takes them as independent."
        )
    else:
        yield (
            f"{found}. They count as separate cases, which repeat by chance and will in new data "
            "too. --drop-duplicates drops them."
        )


def _about_search(tuning: Tuning) -> Iterator[str]:
    yield from filter(None, [*tuning.last.notes, tuning.last.on_edge])
    if tuning.timed_out:
        yield (
            f"The time limit of {tuning.asked.time_limit:g} s cut the work short: searches end "
            "early, and may use a sample of the rows, as may fits. Another run may differ."
        )
    if tuning.unconverged:
        yield f"{counted(tuning.unconverged, 'fit')} ran out of time or steps before converging."
