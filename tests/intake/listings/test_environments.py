import pytest

from reprorun.intake.page import POST_BREAK
from reprorun.intake.reader import read_report

GOOD = "numpy==1.26.4\nsix==1.16.0"
BAD = "numpy==2.0.0\nsix==1.16.0"
SIDES = [("bad", {"numpy": "2.0.0", "six": "1.16.0"}), ("good", {"numpy": "1.26.4", "six": "1.16.0"})]


def sides(text):
    return [
        (freeze.role, {entry.name: entry.version for entry in freeze.entries})
        for freeze in read_report(text).environments
    ]


@pytest.mark.parametrize("fence", ["", "```"])
@pytest.mark.parametrize("good_first", [True, False])
@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("Working:", "Not working:"),
        ("### Passing environment", "### Failing environment"),
        ("**Good**", "**Bad**"),
        ("This works:", "This doesn't work:"),
        ("This works:", "This does not:"),
        ("No error with these:", "I get the error with these:"),
        ("It doesn't crash here:", "It crashes here:"),
        ("Last known good freeze", "After the upgrade"),
        ("Before:", "After:"),
        ("Old environment:", "New environment:"),
        ("I can't reproduce it with", "I can reproduce it with"),
        ("On my laptop, where everything is fine:", "On the server, where it hangs:"),
        ("It fails in CI, but works locally with:", "It works locally, but fails in CI with:"),
        ("This one passes, unlike the failing one:", "This one fails, unlike the working one:"),
        ("<details><summary>pip freeze (works)</summary>", "<details><summary>pip freeze (broken)</summary>"),
        ("$ cat freeze-good.txt", "$ cat freeze-bad.txt"),
        ("(env_ok) $ pip freeze", "(env_broken) $ pip freeze"),
        ("# works", "# segfaults"),
        ("✅", "❌"),
        ("Succeeds with:", "No longer works with:"),
        ("These versions work:", "My environment:"),
        ("Unaffected machine:", "Affected machine:"),
        ("The test passed on Monday with", "It stopped working on Tuesday with"),
        ("Environment without the bug:", "Environment with the bug:"),
    ],
)
def test_words_above_label_the_sides(good, bad, good_first, fence):
    parts = [f"{good}\n{fence}\n{GOOD}\n{fence}\n", f"{bad}\n{fence}\n{BAD}\n{fence}\n"]
    assert sides("Import is broken.\n\n" + "\n".join(parts if good_first else reversed(parts))) == SIDES


@pytest.mark.parametrize(
    "text",
    [
        f"With\n```\n{GOOD}\n```\nit works, but with\n```\n{BAD}\n```\nit crashes.",
        f"```\n{BAD}\n```\nThe above fails.\n```\n{GOOD}\n```\nThe above works.",
        f"```\n{GOOD}\n```\nThat one works. This one fails:\n```\n{BAD}\n```",
        f"```\n# working\n{GOOD}\n# broken\n{BAD}\n```",
        "Works: numpy 1.26.4, six 1.16.0\nFails: numpy 2.0.0, six 1.16.0",
        "Fails: numpy==2.0.0 six==1.16.0\nWorks: numpy==1.26.4 six==1.16.0",
        "### Broken\n- numpy: 2.0.0\n- six: 1.16.0\n### Working\n- numpy: 1.26.4\n- six: 1.16.0",
        "Working:\nnumpy 1.26.4\nsix 1.16.0\n\nBroken:\nnumpy 2.0.0\nsix 1.16.0",
        "With numpy 1.26.4:\n```\n42\n```\nWith numpy 2.0.0:\n```\nTypeError: no\n```\nI have six 1.16.0.",
        "This happens with numpy 2.0.0 but not with numpy 1.26.4. I have six 1.16.0.",
        "A regression between numpy 1.26.4 and 2.0.0. I have six 1.16.0.",
        "It works with numpy 1.26.4 but fails with 2.0.0. I have six 1.16.0.",
        "It fails on numpy 2.0.0 (1.26.4 is fine). I have six 1.16.0.",
        "After upgrading numpy from 1.26.4 to 2.0.0 it crashes. I have six 1.16.0.",
        f"```\n{BAD}\n```\nDowngrading to numpy 1.26.4 fixes the crash.",
        f"```\n{BAD}\n```\nAs a workaround:\n```\npip install numpy==1.26.4\n```",
        f"```\n{BAD}\n```\nWith `pip install numpy==1.26.4` it works.",
        "```diff\n-numpy==1.26.4\n+numpy==2.0.0\n six==1.16.0\n```",
        "--- broken.txt\n+++ working.txt\n@@ -1,2 +1,2 @@\n-numpy==2.0.0\n+numpy==1.26.4\n six==1.16.0",
        f"```\n{BAD}\n```\n```\n$ diff bad.txt good.txt\n1c1\n< numpy==2.0.0\n---\n> numpy==1.26.4\n```",
        "$ diff -y a b\nnumpy==1.26.4      | numpy==2.0.0\nsix==1.16.0        six==1.16.0",
        "```diff\n- numpy   1.26.4\n+ numpy   2.0.0\n  six     1.16.0\n```",
        "@@ -1 +1 @@\n-numpy 1.26.4 py311h1_0 conda-forge\n+numpy 2.0.0 py311h2_0 conda-forge\n six 1.16.0 pyh6_0",
        f"Changed:\nnumpy 1.26.4 -> 2.0.0\n\nNow:\n{BAD}",
        "| package | fails | works |\n|---|---|---|\n| numpy | 2.0.0 | 1.26.4 |\n| six | 1.16.0 | 1.16.0 |",
        "Passing run:\n```\nSuccessfully installed numpy-1.26.4 six-1.16.0\n```\n"
        "Failing run:\n```\nSuccessfully installed numpy-2.0.0 six-1.16.0\n```",
        "$ pip install numpy==2.0.0 six==1.16.0\n$ python a.py\nTypeError: no\n"
        "$ pip install numpy==1.26.4\n$ python a.py\n42",
    ],
)
def test_other_ways_to_give_two_sides(text):
    assert sides(text) == SIDES


def test_each_side_has_its_own_python():
    dump = "{}\n```\npython : {}\nnumpy  : {}\nsix    : 1.16.0\n```\n"
    report = read_report(dump.format("Works:", "3.9.1", "1.26.4") + dump.format("Fails:", "3.12.0", "2.0.0"))
    assert [(freeze.label, freeze.python) for freeze in report.environments] == [
        ("bad", "3.12.0"),
        ("good", "3.9.1"),
    ]
    assert report.python == "3.12.0"


def test_a_second_sufferer_is_not_the_good_side():
    text = f"It fails:\n```\n{BAD}\n```\n{POST_BREAK}\nSame here:\n```\nnumpy==2.0.1\n```"
    assert [freeze.label for freeze in read_report(text).environments] == ["bad", "bad-2"]


def test_sides_stay_unlabelled_when_no_words_tell():
    report = read_report(f"Machine A:\n{GOOD}\n\nMachine B:\n{BAD}\n")
    assert [(freeze.label, freeze.role) for freeze in report.environments] == [
        ("env-1", None),
        ("env-2", None),
    ]


def test_a_freeze_outranks_a_typed_version():
    assert sides(f"I use numpy 2.0 and it fails.\n```\n{BAD}\n```") == [(None, SIDES[0][1])]


@pytest.mark.parametrize(
    "text",
    [
        "Before:\n```\na==1\nb==1\n```\nAfter:\n```\na==1\n```",
        "Mine:\n```\na==1\n```\nIt works once I have:\n```\na==1\nb==1\n```",
        "Passing:\n```\nSuccessfully installed a-1 b-1\n```\nFailing:\n```\nSuccessfully installed a-1\n```",
    ],
)
def test_sides_that_differ_only_in_a_missing_package(text):
    assert sides(text) == [("bad", {"a": "1"}), ("good", {"a": "1", "b": "1"})]


def test_sides_that_differ_only_in_python():
    listing = "```\nsix 1.16.0 pyh6_0\npython {} hab00c5b_0\n```\n"
    report = read_report(
        f"It fails:\n{listing.format('3.12.1')}and here it does not:\n{listing.format('3.9.1')}"
    )
    assert [(freeze.role, freeze.python) for freeze in report.environments] == [
        ("bad", "3.12.1"),
        ("good", "3.9.1"),
    ]


def test_platform_is_that_of_the_failing_side():
    text = f"Works:\n```\nOS: Linux\n{GOOD}\n```\nFails:\n```\nOS: Windows\n{BAD}\n```"
    assert read_report(text).system == "Windows"


@pytest.mark.parametrize(
    "reply", ["Can you try `pip install numpy==2.1.0`?", f"{POST_BREAK}\n$ pip install numpy==2.1.0"]
)
def test_advice_does_not_replace_what_was_reported(reply):
    assert sides(f"I have numpy 2.0.0.\n\n{reply}") == [(None, {"numpy": "2.0.0"})]


def test_the_reporter_comes_before_commenters():
    text = f"Versions:\n```\n{BAD}\n```\n{POST_BREAK}\nSame here:\n```\nnumpy==2.0.1\n```"
    assert sides(text)[0][1] == SIDES[0][1]
