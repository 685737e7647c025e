import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from reprorun.render import render_bisection, render_cell, render_night, render_run
from reprorun.render.formats.markdown import COMMENT_LIMIT
from tests.render import samples
from tests.render.samples import cell, run

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
OUR_HTML = r"</?sub>|</details>|<details><summary>[\w ,()]+</summary>"
PIECES = [
    *"`|\\\n *_<>[]()!#-~$",
    "```",
    "@octocat",
    "#12",
    "<b>",
    "&#64;a",
    "http://example.org",
    "1. ",
    "a",
]


def structure(markdown):
    """Check that no text took effect, and return the kinds of block."""
    blocks = PARSER.parse(markdown)
    for token in [*blocks, *(child for block in blocks for child in block.children or ())]:
        assert token.type not in ("image", "em_open", "s_open", "code_block", "blockquote_open", "hr")
        if token.type.startswith("html"):
            assert re.fullmatch(OUR_HTML, token.content.strip())
        if token.type == "text":
            assert not re.search(r"@|#\d|://|\$", token.content)
        if token.type == "link_open":
            assert token.attrs["href"].startswith("https://example.org/")
    return [(block.type, block.tag) for block in blocks]


def replies(text):
    hostile = samples.hostile_run(text)
    return [
        render_run(hostile, "markdown"),
        render_cell(hostile, 4, "markdown"),
        render_night(samples.hostile_night(text), "markdown"),
        render_bisection(samples.hostile_bisection(text), "markdown"),
    ]


HARMLESS = [structure(reply) for reply in replies("word")]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join))
@example(samples.HOSTILE)
@example("`" * 100 + "<b>")
def test_a_strangers_text_never_changes_the_structure(text):
    assert [structure(reply) for reply in replies(text + "z")] == HARMLESS


@pytest.mark.parametrize("value", ["a|b", "a\\|b", "*a* _b_ `c`", "<i>&amp;", "me@example.org|x"])
def test_a_table_cell_reads_as_it_was_given(value):
    tokens = PARSER.parse(render_run(run(cell(variant={"A": value})), "markdown"))
    assert value in ["".join(child.content for child in token.children or ()) for token in tokens]


def test_a_large_run_fits_a_comment_and_keeps_its_failure_and_command():
    cells = [cell(n, variant={"SEED": f"{n:060}"}, stdout=f"{n}" * 2000) for n in range(1, 1000)]
    command = ("reprorun", "matrix", "x" * 500)
    text = render_run(run(*cells, cell(1000, outcome="segfault"), rerun=command), "markdown")
    assert len(text) <= COMMENT_LIMIT
    assert "| 1000 |" in text
    assert "Not shown: 800 rows." in text
    assert " ".join(command) in text


def test_even_an_absurd_run_fits_a_comment():
    cells = [
        cell(
            n,
            variant={f"V{axis}": "語" * 99 for axis in range(3)},
            outcome="fail",
            signature=f"E{n}",
            **dict.fromkeys(("stack", "stdout", "stderr"), f"{n}\n" + ("語" * 300 + "\n") * 30),
        )
        for n in range(1, 30)
    ]
    text = render_run(run(*cells, rerun=("reprorun", "matrix")), "markdown")
    assert len(text.encode()) <= COMMENT_LIMIT
    assert "The rest does not fit" in text
    assert ("fence", "code") in structure(text)
    assert "\nreprorun matrix\n" in text
