import json

import pytest

from reprorun.errors import InputError
from reprorun.triage.pasted import read_json

LINES = [r"+ [[ arm != \n\a\t\i\v\e ]]", r"C:\temp\new", '+ echo "a b" ,]', "é \x1b[0m"]
DOCUMENT = {"FAILED": [{"id": 7, "lines": LINES, "ok": None}], "FLAKY": []}
CLEAN = json.dumps(DOCUMENT)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\\\\", "\\"),
        CLEAN.replace("\\\\", "\\").replace('\\"', '"'),
        "\ufeff" + json.dumps(DOCUMENT, indent=2).replace("\n", "\r\n"),
        f'The bot says {{this}} [1]:\n```json\n{CLEAN}\n```\nAny "ideas?',
        CLEAN.replace("null}", "null,},").replace("[]", "[],"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace('{"', "{\u201c").replace('":', "\u201d:"),
    ],
)
def test_damage_is_undone(text):
    assert read_json(text) == DOCUMENT


def test_sound_strings_keep_their_escapes_beside_a_damaged_one():
    assert read_json(r'{"a": "\d\n", "b": "x\ny\\z"}') == {"a": r"\d\n", "b": "x\ny\\z"}


def test_a_damaged_string_may_end_in_a_backslash_or_a_quote():
    assert read_json(r'{"a": ["make \","b"]}') == {"a": ["make \\", "b"]}
    assert read_json(r'{"a": "grep \d \"x\""}') == {"a": r'grep \d "x"'}


def test_a_cut_off_paste_is_never_read_as_a_shorter_one():
    for length in range(2, len(CLEAN)):
        with pytest.raises(InputError, match="cut off or damaged on line 2"):
            read_json("title\n" + CLEAN[:length])


@pytest.mark.parametrize(
    "text", ["", "404: Not Found", '{"a":' * 100_000, '{"a":' + "1" * 5000 + "}"], ids=range(4)
)
def test_other_text_is_refused(text):
    with pytest.raises(InputError, match=r"not Dr\. CI's JSON"):
        read_json(text)
