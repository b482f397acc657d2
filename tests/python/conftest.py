import matplotlib
import pytest

from benchmarks import recordings as recording_files

matplotlib.use("Agg")


@pytest.fixture
def recordings():
    if not recording_files.available():
        pytest.skip("set JOINTDIAG_DATA to the folder of the public recordings")
    return recording_files
