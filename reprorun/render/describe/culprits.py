"""The words for what a bisect blames."""

from collections.abc import Sequence

from reprorun.model.bisection import Culprit
from reprorun.model.report import Change
from reprorun.render.page import Block, Grid, Line, Paragraph, Row, Span, items, left_out
from reprorun.render.text import listing


def _name(culprit: Culprit) -> str:
    return "Python" if culprit.name == "python" else culprit.name


def _move(culprit: Culprit) -> str:
    return f"{_name(culprit)} from {culprit.good or 'absent'} to {culprit.bad or 'absent'}"


def _subject(culprit: Culprit) -> str:
    """The change at fault, no narrower than the runs have shown."""
    name = _name(culprit)
    if culprit.good is None:
        return f"adding {name} {culprit.bad}"
    if culprit.bad is None:
        return f"removing {name} {culprit.good}"
    if not (culprit.first_bad and culprit.last_good):
        return f"moving {_move(culprit)}"
    release = f"{culprit.first_bad}{' (yanked)' * culprit.yanked}"
    if culprit.untested and culprit.direction == "broke":
        return f"a {name} release after {culprit.last_good}, {release} at the latest,"
    return f"{name} {release}"


def _one_cause(culprit: Culprit) -> str:
    if not (culprit.first_bad and culprit.last_good):
        return f"{_subject(culprit)} broke it."
    if culprit.direction == "broke":
        known = " known" * bool(culprit.untested)
        return f"{_subject(culprit)} broke it; {culprit.last_good} is the last{known} good release."
    last_bad = f"{culprit.first_bad}{' (yanked)' * culprit.yanked}"
    fixed = f"It is fixed in {_name(culprit)} {culprit.last_good}"
    if culprit.untested:
        return f"{fixed} at the latest; {last_bad} is the last known bad release."
    return f"{fixed}; {last_bad} is the last bad release."


def blame(culprits: Sequence[Culprit]) -> str:
    causes = [culprit for culprit in culprits if culprit.role == "cause"] or culprits
    if len(causes) == 1:
        text = _one_cause(causes[0])
    else:
        text = f"It fails only with these together: {listing(_subject(each).rstrip(',') for each in causes)}."
    # A package's name keeps its case.
    return text if text.startswith(causes[0].name + " ") else text[0].upper() + text[1:]


def _remedy(culprit: Culprit) -> Line:
    if culprit.pin:
        return ["To avoid it, pin ", Span(culprit.pin, "code")]
    if culprit.name == "python":
        return [f"Use Python {culprit.last_good or culprit.good}."]
    return [f"Leave {culprit.name} out."]


def advice(culprits: Sequence[Culprit]) -> list[Block]:
    blocks: list[Block] = [Paragraph(_remedy(culprit)) for culprit in culprits if culprit.role == "cause"]
    if companions := [_move(culprit) for culprit in culprits if culprit.role == "companion"]:
        blocks.append(Paragraph([f"Only moving along: {listing(companions, most=8)}."]))
    gaps = [
        [f"{_name(culprit)} {release.version} could not be tested: {release.reason}"]
        for culprit in culprits
        for release in culprit.untested
    ]
    return blocks + items(gaps, 10)


def changes_grid(changes: Sequence[Change], before: str, after: str, most: int) -> list[Block]:
    rows = [Row([each.name, each.good or "absent", each.bad or "absent"]) for each in changes[:most]]
    return [Grid(["package", before, after], rows), *left_out(len(changes) - most, "change")] if rows else []
