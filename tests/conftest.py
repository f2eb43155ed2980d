import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_folder():
    """The folder of real data sets: formats/, mantovani/ and uci121/."""
    folder = os.environ.get("SVMTUNE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set SVMTUNE_DATA to the folder of real data sets")
    return Path(folder)


@pytest.fixture(scope="session")
def exported_types():
    """What an exported pipeline can hold besides the estimators and arrays that skops trusts."""
    return [
        "functools.partial",  # skops checks the function inside it too
        "numpy.dtype",
        "scipy.sparse._csr.csr_matrix",
        "sklearn.gaussian_process.kernels.Matern",
        "sklearn.gaussian_process.kernels.RBF",
        "sklearn.metrics.pairwise.euclidean_distances",
        "sklearn.metrics.pairwise.laplacian_kernel",
        "sklearn.metrics.pairwise.pairwise_kernels",
        "sklearn.utils.extmath.safe_sparse_dot",
        "svmtune.evaluation.kernels.tanimoto_kernel",
    ]
