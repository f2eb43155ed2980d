"""Finding the rows that belong together, and must stay in one fold."""

import numpy as np
import pandas as pd

from svmtune.evaluation.data import roles
from svmtune.evaluation.data.names import named_like_id, named_like_person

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
