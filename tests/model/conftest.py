import pytest

from support.projects import FORMAT_2


@pytest.fixture
def project_path(tmp_path):
    """A writable copy of the format 2 sample."""
    return FORMAT_2.copy(tmp_path / "work.dcftrack")
