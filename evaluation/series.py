"""Whether undated rows are a series in time, so that random folds would flatter a model."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse


def looks_like_series(X: Any, y: ArrayLike) -> bool:
    """Whether most measurements change little from one row to the next of the same class."""
    if sparse.issparse(X) or np.ndim(X) != 2 or len(X) < 50:
        return False
    values = pd.DataFrame(X).iloc[:5000, :50].select_dtypes("number")
    values = values.loc[:, values.nunique() > 20].rank()
    by_class = values.groupby(np.asarray(y)[:5000])
    values = values - by_class.transform("mean")
    return bool((values.corrwith(values.shift()) > 0.9).mean() > 0.5)
