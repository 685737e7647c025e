import pytest


@pytest.fixture
def lay(tmp_path):
    """Writes files, given by name, into the test's folder and returns the path of the first."""

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(tmp_path / next(iter(files)))

    return write
