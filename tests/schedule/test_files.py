import pytest

from reprorun.errors import InputError
from reprorun.schedule import write_files

FILES = {"n.service": "one\n", "n.timer": "two\n"}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_writing_twice_is_harmless(tmp_path):
    folder = tmp_path / "systemd" / "user"
    assert write_files(folder, FILES) == write_files(folder, FILES) == tuple(folder / name for name in FILES)
    assert contents(folder) == FILES


def test_an_edited_file_stops_all_writing_unless_forced(tmp_path):
    (tmp_path / "n.timer").write_text("mine")
    with pytest.raises(InputError, match=r"other content: .*n\.timer"):
        write_files(tmp_path, FILES)
    assert contents(tmp_path) == {"n.timer": "mine"}
    write_files(tmp_path, FILES, overwrite=True)
    assert contents(tmp_path) == FILES


def test_a_dangling_link_is_the_users_too(tmp_path):
    (tmp_path / "n.timer").symlink_to("gone")
    with pytest.raises(InputError, match="other content"):
        write_files(tmp_path, FILES)


def test_a_file_in_place_of_the_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write the schedule"):
        write_files(tmp_path / "file", FILES)
