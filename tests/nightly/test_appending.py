import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reprorun.errors import InputError
from reprorun.nightly.appending import append_entry, entry_text
from reprorun.nightly.suite import read_suite

NEW = {"name": "new", "script": "new.py"}
OLD = b"# mine \xc3\xa9\n[[repro]]\n  script   = 'old.py'\n[repro.env]\nA = '1'  # last"


@pytest.mark.parametrize(
    "before", [OLD, OLD + b"\n", b"\xef\xbb\xbf" + OLD.replace(b"\n", b"\r\n") + b"\r\n\r\n"]
)
def test_what_the_user_wrote_stays(tmp_path, before):
    path = tmp_path / "reprorun.toml"
    path.write_bytes(before)
    append_entry(path, NEW)
    after, newline = path.read_bytes(), b"\r\n" if b"\r" in before else b"\n"
    assert after == before.rstrip() + b'\n\n[[repro]]\nname = "new"\nscript = "new.py"\n'.replace(
        b"\n", newline
    )
    assert [entry.name for entry in read_suite(path).entries] == ["old", "new"]


@pytest.mark.parametrize(
    ("before", "message"), [(b"repro = [{script = 'a.py'}]", "inline"), ("# a".encode("utf-16"), "UTF-8")]
)
def test_a_file_that_cannot_be_extended_is_left_alone(tmp_path, before, message):
    path = tmp_path / "reprorun.toml"
    path.write_bytes(before)
    with pytest.raises(InputError, match=message):
        append_entry(path, NEW)
    assert path.read_bytes() == before


@settings(derandomize=True, max_examples=60, database=None)
@given(st.dictionaries(st.text(), st.text() | st.lists(st.text()), min_size=1), st.lists(st.text()))
def test_any_text_stays_text(table, words):
    values = {"known": table, "args": words, "timeout": 0.5, "network": True}
    assert tomllib.loads(entry_text(values)) == {"repro": [values]}
