import tarfile

import pytest


@pytest.fixture(scope="session")
def sgd(shared, tmp_path_factory):
    """A folder for `--sources` that holds Schema-Guided Dialogue."""
    folder = tmp_path_factory.mktemp("sources")
    with tarfile.open(shared / "sgd.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder
