"""Finding the rows that belong together, and must stay in one fold."""

import numpy as np
import pandas as pd

from svmtune.evaluation.data import roles
from svmtune.evaluation.data.columns import ColumnReader
from svmtune.evaluation.data.names import named_like_id, named_like_person
from svmtune.evaluation.data.wording import quoted

_SHARED = 1.1  # rows for each value, from which an id names something other than its row


def find_groups(
    ids: dict[str, np.ndarray], left_out: dict[str, str], y: np.ndarray
) -> tuple[str | None, np.ndarray | None]:
    """The id that several rows share; and the groups, if they are only how its cells begin."""
    shared = [name for name in ids if left_out[name] == roles.SHARED_ID]
    people = [ids[name] for name in shared if named_like_person(name)]

    def parts_people(name: str) -> int:
        return sum(pd.Series(ids[name]).groupby(who).nunique().max() > 1 for who in people)

    if shared:  # the fewest values: an animal, not its tissue samples
        return min(shared, key=lambda name: (parts_people(name), len(set(ids[name])))), None
    others = {name: cells for name, cells in ids.items() if left_out[name] == roles.ID}
    for name, cells in others.items():
        if (stems := roles.replicate_stems(cells, y)) is not None:
            return name, stems
    for name, cells in others.items():
        if named_like_id(name) and np.sum(cells != "") >= _SHARED * len(set(cells) - {""}):
            return name, None
    return None, None


def read_groups(
    reader: ColumnReader, column: str, stems: np.ndarray | None, may_fill: bool
) -> tuple[np.ndarray, str]:
    """Each row's group, and how it follows from the column if it is only a cell's beginning."""
    groups, how = reader.text(reader.table.names.index(column), levels=frozenset({"NA"})), ""
    if stems is not None:
        row = pd.notna(stems).argmax()
        how = f" by how its ids begin ({quoted(groups[row])} belongs to {quoted(stems[row])})"
        groups = stems
    absent = pd.isna(groups)
    if absent.any() and not may_fill:
        raise ValueError(
            f"Column {quoted(column)} gives no group on {reader.places(absent)}. "
            "Fill those cells in, or remove the rows."
        )
    groups[absent] = [f"(none, {place})" for place in np.flatnonzero(absent)]
    return groups, how
