"""The one reader that serves every command: from a file, a table or a name to a data set."""

from svmtune.evaluation.data.built_in import BUILT_IN
from svmtune.evaluation.data.continuing import rows_after
from svmtune.evaluation.data.dataset import Dataset, NewRows
from svmtune.evaluation.data.loading import load_dataset, read_table
from svmtune.evaluation.data.new_rows import read_new_rows
from svmtune.evaluation.data.sources import find_sources, source_name

__all__ = [
    "BUILT_IN",
    "Dataset",
    "NewRows",
    "find_sources",
    "load_dataset",
    "read_new_rows",
    "read_table",
    "rows_after",
    "source_name",
]
