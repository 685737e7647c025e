from hypothesis import given, settings
from hypothesis import strategies as st

from reprorun.model.report import Symptom
from reprorun.verdict import read_notes, signature, stacks, symptoms
from reprorun.verdict.notes import Raised

CHAINED = """\
Traceback (most recent call last):
  File "/work/a.py", line 2, in load
    return table[key]
KeyError: 'key'

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "/opt/reprorun/envs/1/lib/python3.9/site-packages/lib/io/__init__.py", line 9, in read
    raise Broken(text)
lib.errors.Broken: cannot read
the second line
Exception ignored in: <function Pool.__del__ at 0x7f00>
Traceback (most recent call last):
  File "pool.py", line 1, in __del__
OSError: late
"""


def test_a_printed_traceback_is_read_with_its_chain_and_without_ignored_exceptions():
    chain = stacks.parse_traceback(stacks.last_traceback(CHAINED))
    assert [(raised.type, raised.message) for raised in chain] == [
        ("Broken", "cannot read\nthe second line"),
        ("KeyError", "'key'"),
    ]
    assert signature.of_exception(chain, {}) == "Broken: cannot read (in lib.io:read)"


def test_mutual_recursion_is_folded():
    folded = stacks.fold("top\n" + "  in ping\n  in pong\n" * 40 + "bottom")
    assert folded == "top\n  in ping\n  in pong\n  [the previous 2 lines repeated 39 more times]\nbottom"


def test_values_stay_in_a_signature_and_suggestions_do_not():
    assert signature.mask("expected 96, got 88") != signature.mask("expected 96, got 80")
    assert signature.mask("bad {'b', 'a'}") == signature.mask("bad {'a', 'b'}")
    assert signature.mask("no attribute 'a'. Did you mean: 'b'?") == "no attribute 'a'"


def test_a_different_failure_is_not_a_reproduction():
    reported = [Symptom("exception", "AttributeError", "'Series' object has no attribute 'iteritems'")]

    def reproduced(*raised):
        return symptoms.reproduces(symptoms.shown(reported, [], [Raised(*raised)], []))

    assert reproduced("AttributeError", "'Series' object has no attribute 'iteritems'")
    assert not reproduced("AttributeError", "'Series' object has no attribute 'append'")
    assert not reproduced("TypeError", "'Series' object has no attribute 'iteritems'")


def test_a_warning_alone_does_not_reproduce_a_crash():
    reported = [Symptom("warning", "UserWarning", "odd"), Symptom("crash", "segfault")]
    showing = symptoms.shown(reported, ["pass"], [], ["UserWarning: odd"])
    assert (list(showing.values()), symptoms.reproduces(showing)) == ([True, False], False)


PIECES = [
    *CHAINED.splitlines(keepends=True),
    "Fatal Python error: ",
    "Current thread 0x1\n",
    "('exception', [1])\n",
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=12), max_size=20).map("".join))
def test_no_output_breaks_the_readers(text):
    chain = stacks.parse_traceback(stacks.last_traceback(text) or "") or read_notes(text).child
    identities = [
        signature.of_crash("segfault", None, stacks.last_crash(text)),
        signature.of_bare_exit(1, text),
    ]
    identities += [signature.of_exception(chain, {})] if chain else []
    assert not any("\n" in identity for identity in identities if identity)
    assert len(stacks.fold(text).splitlines()) <= len(text.splitlines())
