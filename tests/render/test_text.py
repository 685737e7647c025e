import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reprorun.render.text import cell_numbers, columns, duration, excerpt, listing, plain


@pytest.mark.parametrize(
    ("raw", "harmless"),
    [
        ("\x1b[31mred\x1b[0m\x1b[2J", "red"),
        ("\x1b]0;title\x07", r"\x1b]0;title\x07"),
        ("\x1b\x1b[0m[2J", r"\x1b[2J"),
        ("a\x08\x00\x7f\x9b", r"a\x08\x00\x7f\x9b"),
        ("\u202eevil\u2066\u2028", r"\u202eevil\u2066\u2028"),
        ("\udc80\uffff", r"\udc80\uffff"),
        ("10%\r20%\r\n", "10%\n20%\n"),
        ("naïve\t日本語\u00a0👩\u200d💻\n", "naïve\t日本語\u00a0👩\u200d💻\n"),
    ],
)
def test_plain(raw, harmless):
    assert plain(raw) == harmless


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text(st.characters() | st.sampled_from("\x1b[]m\r\n\udc80")))
def test_plain_leaves_nothing_active_and_is_stable(raw):
    text = plain(raw)
    assert all(c in "\n\t\u200c\u200d" or unicodedata.category(c)[0] != "C" for c in text)
    assert plain(text) == text


def test_excerpt_says_how_much_it_leaves_out():
    assert excerpt("\n".join("abcdefg"), 1, 2) == "a\n[4 lines not shown]\nf\ng"
    assert excerpt("a\nb\nc\nd\n", 1, 2) == "a\nb\nc\nd"


def test_cell_numbers():
    assert cell_numbers([3]) == "cell 3"
    assert cell_numbers([7, 1, 2, 3, 9, 10]) == "cells 1-3, 7, 9, 10"
    assert cell_numbers(range(1, 40, 2)).endswith("13, 15 and 12 more")


def test_small_phrases():
    assert listing("abcde", most=2) == "a, b and 3 more"
    assert [duration(each) for each in (0.123, 12.34, 119.7)] == ["0.12s", "12.3s", "2m00s"]
    assert columns("日本e\u0301") == 5
