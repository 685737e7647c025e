"""Find the fewest axes that tell some cells from the others that ran, and say so."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from reprorun.model.result import CellResult
from reprorun.render.describe.labels import names_package, variant_names, which
from reprorun.render.describe.pythons import Pythons
from reprorun.render.page import grouped
from reprorun.render.text import listing, shorten

_PYTHON, _FREEZE = 0, 1
_MOST_VALUES = 4
_MOST_TERMS = 3
_VERBS = {
    "segfault": "crashes",
    "abort": "aborts",
    "signal": "is killed",
    "timeout": "times out",
    "oom": "runs out of memory",
    "wrong": "goes wrong",
    "flaky": "is flaky",
}

_Point = tuple[str, ...]  # a cell's value on each axis
_Term = dict[int, set[str]]  # true of a point that has one of these values on each of these axes


class Condition(NamedTuple):
    text: str
    exceptions: list[CellResult]  # cells that meet it, but were not among those to be told apart


def _meets(point: _Point, terms: Iterable[_Term]) -> bool:
    return any(all(point[axis] in values for axis, values in term.items()) for term in terms)


def _term(points: Sequence[_Point], axes: Iterable[int]) -> _Term:
    return {axis: {point[axis] for point in points} for axis in axes}


class Axes:
    def __init__(self, cells: Sequence[CellResult], rerun: Sequence[str] = ()) -> None:
        self.cells = cells
        # A patch release that was asked for by name stands for itself, not for its minor.
        exact = {part for word in rerun for part in word.replace("=", ",").replace("..", ",").split(",")}
        ran = (cell.python for cell in cells if cell.outcome != "setup-error")
        self._pythons = Pythons(ran, (cell.python for cell in cells), exact)
        self._names = variant_names(cells)
        self._packages = {name for name in self._names if names_package(cells, name)}
        self._points = {cell.number: self._point(cell) for cell in cells}
        self._values = [set(values) for values in zip(*self._points.values(), strict=True)]
        self._varying = [axis for axis, values in enumerate(self._values) if len(values) > 1]

    def _point(self, cell: CellResult) -> _Point:
        variant = (self._setting(name, cell.variant.get(name)) for name in self._names)
        return (self._pythons.resolve(cell.python), cell.freeze or "no freeze", *variant)

    def _setting(self, name: str, value: str | None) -> str:
        """What was asked for, since the version behind "as reported" or "latest" may differ by cell."""
        if value is None:
            return f"{name} as reported" if name in self._packages else f"{name} unset"
        return f"{name}={value}" if value else f"{name} empty"

    def condition(self, these: Sequence[CellResult], others: Sequence[CellResult]) -> Condition | None:
        """What holds for all of `these` and for none of `others`, if that can be said briefly."""
        inside = [self._points[cell.number] for cell in these]
        outside = [self._points[cell.number] for cell in others]
        terms = self._separate(inside, outside)
        if not terms:
            return None
        numbers = {cell.number for cell in these}
        rest = (cell for cell in self.cells if cell.number not in numbers)
        exceptions = [cell for cell in rest if _meets(self._points[cell.number], terms)]
        text = ", and ".join(map(self._phrase, terms))
        return Condition(text + ("" if exceptions else self._scope(terms, inside)), exceptions)

    def _separate(self, inside: list[_Point], outside: list[_Point]) -> list[_Term]:
        def fits(terms: list[_Term]) -> bool:
            brief = all(
                axis == _PYTHON or len(values) <= _MOST_VALUES
                for term in terms
                for axis, values in term.items()
            )
            return brief and len(terms) <= _MOST_TERMS and not any(_meets(point, terms) for point in outside)

        # Axes that vary together cannot be told apart, so each is named.
        if alone := [axis for axis in self._varying if fits([_term(inside, [axis])])]:
            return [_term(inside, alone)]
        for size in (2, 3):
            for axes in combinations(self._varying, size):
                if fits(terms := [_term(inside, axes)]):
                    return terms
        for first, second in combinations(self._varying, 2):
            if fits(terms := self._alternatives(inside, first, second)):
                return terms
        return []

    def _alternatives(self, inside: list[_Point], first: int, second: int) -> list[_Term]:
        """Terms such as "on 3.8 with A, and on 3.9 with B"."""
        by_second = grouped(inside, lambda point: point[second])
        alike = grouped(by_second, lambda value: frozenset(point[first] for point in by_second[value]))
        terms = [{first: set(firsts), second: set(seconds)} for firsts, seconds in alike.items()]
        return [
            {axis: values for axis, values in term.items() if values != self._values[axis]} for term in terms
        ]

    def _phrase(self, term: _Term) -> str:
        parts = [f"on {self._pythons.phrase(term[_PYTHON])}"] if _PYTHON in term else []
        others = [_either(values) for axis, values in term.items() if axis != _PYTHON]
        return " ".join([*parts, "with " + " and with ".join(others)] if others else parts)

    def _scope(self, terms: list[_Term], inside: list[_Point]) -> str:
        """The axes that make no difference, where each of their combinations really ran."""
        rest = [axis for axis in self._varying if not any(axis in term for term in terms)]
        everywhere = {tuple(point[axis] for axis in rest) for point in self._points.values()}
        by_cause = grouped(inside, lambda point: tuple(v for axis, v in enumerate(point) if axis not in rest))
        if not rest or any(len(set(points)) < len(everywhere) for points in by_cause.values()):
            return ""
        words = {_PYTHON: "on every Python tried", _FREEZE: "with every freeze"}
        if any(axis > _FREEZE for term in terms for axis in term):
            words |= {
                axis: f"for every value of {name}" for axis, name in enumerate(self._names, _FREEZE + 1)
            }
        return ", " + listing(dict.fromkeys(words.get(axis, "in every variant") for axis in rest))


def verb_for(outcome: str) -> str:
    return _VERBS.get(outcome, "fails")


def _either(values: Collection[str]) -> str:
    return listing((shorten(value, 80) for value in sorted(values)), "or")


def explain(axes: Axes, failing: Sequence[CellResult]) -> str | None:
    """One sentence on where this failure shows. A cell that could not be set up is evidence of nothing."""
    numbers = {cell.number for cell in failing}
    others = [cell for cell in axes.cells if cell.number not in numbers and cell.outcome != "setup-error"]
    passing = [cell for cell in others if not cell.failed]
    verb = verb_for(failing[0].outcome) + (" this way" if len(passing) < len(others) else "")
    if not others:
        ran = "" if len(failing) == len(axes.cells) else " that ran"
        return f"It {verb} in every cell{ran}." if len(failing) > 1 else None
    condition = axes.condition(failing, others) or (axes.condition(failing, passing) if passing else None)
    if condition is None:
        return None
    text = f"It {verb} {condition.text}"
    if different := [cell for cell in condition.exceptions if cell.failed]:
        text += f", but for a different failure in {which(different)}"
    if unknown := [cell for cell in condition.exceptions if not cell.failed]:
        text += f"; {which(unknown)} could not be set up"
    return text + "."
