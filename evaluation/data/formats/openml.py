"""`openml:ID`, through scikit-learn, which also keeps the download."""

from scipy import sparse

from svmtune.evaluation.data.table import SparseBlock, Table, table_from_arrays, table_from_frame
from svmtune.evaluation.data.wording import quoted


def read_openml(identifier: str) -> Table:
    if not identifier.isdecimal():
        raise ValueError(
            f"openml: takes a data set's number, as in openml:61, not {quoted(identifier)}."
        )
    from sklearn.datasets import fetch_openml

    try:
        fetched = fetch_openml(data_id=int(identifier), n_retries=1)
    except (OSError, ValueError) as why:
        raise OSError(
            f"openml:{identifier} could not be fetched ({why}). Check the number and the "
            "connection, or download the file and name that."
        ) from why
    if sparse.issparse(fetched.data):
        table = table_from_arrays(fetched.data, fetched.target)
        assert table.block is not None
        table.block = SparseBlock(list(fetched.feature_names), table.block.matrix)
        return table
    table = table_from_frame(fetched.frame)
    table.outputs = table.not_inputs = list(fetched.target_names)
    return table
