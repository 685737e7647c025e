import re
from itertools import product
from random import Random

import pytest

from reprorun.render.describe.axes import Axes, explain
from tests.render.samples import cell

OUTCOMES = {"x": "segfault", ".": "pass", "?": "setup-error", "f": "fail"}


def matrix(pythons, marks, freezes=(None,), **variants):
    points = product(pythons.split(), freezes, *variants.values())
    return [
        cell(number, python, OUTCOMES[mark], freeze=freeze, variant=dict(zip(variants, values, strict=True)))
        for number, (mark, (python, freeze, *values)) in enumerate(
            zip(marks.replace(" ", ""), points, strict=True), 1
        )
    ]


def sentence(cells, rerun=()):
    return explain(Axes(cells, rerun), [each for each in cells if each.outcome == "segfault"])


@pytest.mark.parametrize(
    ("pythons", "marks", "expected"),
    [
        ("3.8.20 3.11.9", "x.", "on 3.8"),
        ("3.11.9 3.9.1 3.10.4", ".xx", "on 3.10 and older"),
        ("3.9.1 3.10.4 3.11.9", ".xx", "on 3.10 and newer"),
        ("3.8.1 3.9.1 3.10.4 3.11.9 3.12.1", ".xxx.", "on 3.9 to 3.11"),
        ("3.6.1 3.7.1 3.9.4 3.11.9 3.12.1", ".xxx.", "on 3.7, 3.9 and 3.11"),
        ("3.8.1 3.9.1 3.10.4", "x.x", "on 3.8 and 3.10"),
        ("3.12.9 3.13.0 3.13.5 3.13.11", ".xx.", "on 3.13.0 and 3.13.5"),
        ("3.14.0 3.15.0rc1 3.15.0 3.15.0a7", "xx.x", "on 3.15.0rc1 and older"),
        ("3.13.1 3.13.1t 3.14.0 3.14.0t", ".x.x", "on free-threaded builds"),
        ("3.13.1 3.13.1t", ".x", "on 3.13t"),
        ("3.13.1 3.13.1t", "x.", "on 3.13 with the GIL"),
        ("3.9.1 3.10.1 3.11.1 pypy3.9.18", "xx..", "on CPython 3.10 and older"),
        ("3.9.1 3.10.1 3.11.1 pypy3.9.18", "xx.x", "on 3.10 and older and on pypy3.9"),
        ("3.9.1 pypy3.8.16 pypy3.9.18", ".xx", "on PyPy"),
        ("3.8 3.9.1 3.10.4 3.11.9", "?xx.", "on 3.9 and 3.10"),
        ("3.8.1 3.9 3.10.4 3.11.9", "x?x.", "on 3.8 and 3.10"),
        ("3.8.1 3.9.1", "xx", "in every cell"),
        ("3.8.1 3.9.1 3.10", "xx?", "in every cell that ran"),
        ("3.8.1 3.9.1", "xf", "this way on 3.8"),
    ],
)
def test_pythons(pythons, marks, expected):
    assert sentence(matrix(pythons, marks)) == f"It crashes {expected}."


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ("xx xx ..", "on 3.10 and older, in every variant"),
        ("x. x. x.", "with A=1, on every Python tried"),
        (".x .x ..", "on 3.10 and older with A unset"),
        ("xx x. x.", "with A=1, and on 3.9 with A unset"),
        ("x. .. .x", "on 3.9 with A=1, and on 3.11 with A unset"),
        ("xx x? ..", "on 3.10 and older; cell 4 could not be set up"),
        ("x. x. ??", "with A=1; cell 5 could not be set up"),
    ],
)
def test_python_and_a_variant(marks, expected):
    assert sentence(matrix("3.9.1 3.10.1 3.11.1", marks, A=["1", None])) == f"It crashes {expected}."


def test_freezes_and_several_variants():
    cells = matrix("3.9.1 3.10.1", ".x .x", ("good.txt", "bad.txt"))
    assert sentence(cells) == "It crashes with bad.txt, on every Python tried."
    cells = matrix("3.9.1", "xx ..", A="12", B="12")
    assert sentence(cells) == "It crashes with A=1, for every value of B."
    cells = matrix("3.9.1 3.10.1", "x... ....", A="12", B="12")
    assert sentence(cells) == "It crashes on 3.9 with A=1 and with B=1."


def test_a_patch_asked_for_by_name_is_not_its_whole_minor():
    cells = matrix("3.13.5 3.14.1", "x.")
    assert sentence(cells, ("--py", "3.13.5,3.14")) == "It crashes on 3.13.5."


def test_a_request_that_never_ran_is_the_python_of_its_row():
    cells = matrix("3.9.1 3.10.1", "x. ..", A="12")
    cells[1] = cell(2, "3.9", "setup-error", variant={"A": "2"})
    assert sentence(cells) == "It crashes on 3.9; cell 2 could not be set up."


def test_axes_that_vary_together_are_both_named():
    cells = [
        cell(1, "3.8.1", "segfault", variant={"numpy": None}, packages={"numpy": "1.0"}),
        cell(2, "3.12.1", variant={"numpy": "latest"}),
    ]
    assert sentence(cells) == "It crashes on 3.8 with numpy as reported."


def test_silence_when_no_axis_explains_it():
    assert sentence(matrix("3.9.1", "x")) is None
    assert sentence(matrix("3.9.1 3.9.1", "x.")) is None
    assert sentence(matrix("3.9.1 3.10.1", "x..x .xx.", A="12", B="12")) is None


def claimed(term, each):
    """Read one term of the sentence as a person would."""
    pythons, *settings = (" " + term).split(" with ")
    minor = int(each.python.split(".")[1])
    fits = not pythons
    for low, high, side in re.findall(r"3\.(\d+)(?: to 3\.(\d+)| and (older|newer))?", pythons):
        first, last = int(low), int(high or low)
        fits |= (0 if side == "older" else first) <= minor <= (99 if side == "newer" else last)
    mine = [f"{name}={value}" for name, value in each.variant.items()]
    return fits and all(any(value in setting for value in mine) for setting in settings)


def test_the_sentence_is_true_of_every_cell_with_a_verdict():
    random, said = Random(1), 0
    for _ in range(400):
        marks = "".join(random.choices("x.?f", (6, 6, 1, 1), k=10))
        cells = matrix("3.8.1 3.9.1 3.10.1 3.11.1 3.12.1", marks, A="12")
        if "x" not in marks or "." not in marks or not (text := sentence(cells)):
            continue
        said += 1
        claim = re.sub(r"^It crashes (this way )?|(;|, but for|, in every|, on every).*", "", text)
        for each in cells:
            covered = any(claimed(term, each) for term in claim.split(", and "))
            if each.outcome in ("pass", "segfault"):
                assert covered == each.failed, (marks, text)
            elif covered:
                assert ("different failure" if each.failed else "not be set up") in text, (marks, text)
    assert said > 300
