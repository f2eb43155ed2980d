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
