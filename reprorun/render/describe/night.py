"""A night's run: what is new comes first, with the release that did it."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from reprorun.model.night import MARKS, Bucket, Night, NightCell, mark
from reprorun.render.describe import environment, labels
from reprorun.render.describe.culprits import advice, blame, changes_grid
from reprorun.render.describe.failures import evidence, headline, setup_errors
from reprorun.render.describe.run import TONES, about, hint, interruption
from reprorun.render.page import (
    Block,
    Grid,
    Line,
    Page,
    Paragraph,
    Row,
    Section,
    Span,
    Strip,
    Tone,
    grouped,
    items,
    section,
)
from reprorun.render.text import count, listing, sentence, shorten

_MOST_IN_FULL = 8
_BUCKETS: dict[Bucket, tuple[str, Tone]] = {  # in the order of reading
    "FAILED": ("newly failed", "bad"),
    "FIXED": ("fixed", "good"),
    "FLAKY": ("flaky", "warn"),
    "BROKEN_TRUNK": ("still broken", "warn"),
    "UNSTABLE": ("unstable", "dim"),
}


def _rank(cell: NightCell) -> int:
    if cell.bucket:
        return list(_BUCKETS).index(cell.bucket)
    return len(_BUCKETS) + (cell.result.outcome == "pass")


def _strip(night: Night, cell: NightCell) -> str:
    return (cell.strip + mark(cell.result.outcome))[-len(night.past) - 1 :]


def _grid(night: Night) -> Grid:
    days = (*night.past, night.day)
    rows = [
        Row(
            [
                labels.number_span(cell.result),
                Span(cell.repro, link=cell.url),
                labels.label(cell.result),
                Span(cell.result.outcome, labels.tone(cell.result)),
                Span(cell.bucket, _BUCKETS[cell.bucket][1]) if cell.bucket else "",
                *([Strip(_strip(night, cell), days)] if night.past else []),
            ],
            bool(cell.bucket) or cell.result.outcome != "pass",
        )
        for cell in sorted(night.cells, key=_rank)
    ]
    return Grid(["#", "repro", "Python", "outcome", "bucket"] + ["nights"] * bool(night.past), rows, (0,))


def _verdict(night: Night) -> tuple[str, str]:
    """What is new, and a count of the rest."""
    kinds = Counter[str](cell.bucket or cell.result.outcome for cell in night.cells)
    words = {bucket: words for bucket, (words, _) in _BUCKETS.items() if bucket != "FAILED"}
    rest = [*words.items(), ("setup-error", "could not be set up"), ("pass", "passing")]
    tally = ", ".join(f"{kinds[kind]:,} {text}" for kind, text in rest if kinds[kind])
    if kinds["FAILED"]:
        return f"{count(kinds['FAILED'], 'cell')} newly failed.", tally and f"{tally}."
    judged = kinds["setup-error"] < len(night.cells)
    return "Nothing newly failed." if judged else "No cell ran.", tally and f"{tally}."


def _names(cells: Sequence[NightCell]) -> str:
    by_repro = grouped(cells, lambda cell: cell.repro)
    parts = (
        f"{repro} on {listing(dict.fromkeys(cell.result.python for cell in group), most=3)}"
        for repro, group in by_repro.items()
    )
    return listing(parts, most=3)


def _who(cells: Sequence[NightCell]) -> list[str | Span]:
    return [f"{_names(cells)} (", labels.reference([cell.result for cell in cells]), ")"]


def _blame(cell: NightCell) -> list[Block]:
    blocks: list[Block] = []
    if cell.culprits:
        blocks += [Paragraph([Span(blame(cell.culprits), "strong")]), *advice(cell.culprits)]
    if remarks := [sentence(text) for text in (cell.bucket_reason, cell.blame_note) if text]:
        blocks.append(Paragraph([" ".join(remarks)]))
    return blocks


def _changes(cell: NightCell, most: int) -> list[Block]:
    blamed = {culprit.name for culprit in cell.culprits}
    changes = sorted(cell.changes, key=lambda change: change.name not in blamed)
    return changes_grid(
        changes, f"last good ({cell.last_good})" if cell.last_good else "last good", "now", most
    )


def _new_failures(cells: Sequence[NightCell]) -> list[Block]:
    def identity(cell: NightCell) -> object:
        # Without a signature, nothing shows that two cells failed alike.
        return cell.result.signature or cell.result.number, cell.culprits, cell.blame_note

    groups = list(grouped(cells, identity).values())
    blocks: list[Block] = []
    for group in groups[:_MOST_IN_FULL]:
        first = group[0]
        signature = Paragraph([Span(shorten(headline(first.result)), "code")])
        title = "Lock changes" + f" (cell {first.result.number})" * (len(group) > 1)
        body = [signature, *_blame(first), *evidence(first.result), *section(title, _changes(first, 8))]
        blocks.append(Section([Span("FAILED", "bad"), ": ", *_who(group)], body, "bad"))
    return blocks + _in_brief(
        "More new failures", "bad", [c for group in groups[_MOST_IN_FULL:] for c in group]
    )


def _remark(cell: NightCell) -> str:
    streak = f"Failed {cell.streak:,} times in a row." if cell.streak > 1 else None
    parts = (cell.bucket_reason, streak, blame(cell.culprits) if cell.culprits else None)
    return " ".join(sentence(part) for part in parts if part)


def _in_brief(title: str, tone: Tone, cells: Sequence[NightCell]) -> list[Block]:
    groups = grouped(cells, lambda cell: (headline(cell.result) if cell.result.failed else "", _remark(cell)))
    lines: list[Line] = []
    for (failure, remark), group in groups.items():
        signature: Line = [": ", Span(shorten(failure), "code")] if failure else []
        lines.append([*_who(group), *signature, f". {remark}".rstrip()])
    return [Section([title], items(lines, 20), tone)] if lines else []


def history(night: Night, cell: NightCell) -> list[Block]:
    """What the appendix adds for a nightly cell: its bucket, its strip in words and all its lock changes."""
    marks = _strip(night, cell)
    nights = zip((*night.past, night.day)[-len(marks) :], marks, strict=True)
    stretches = []
    for char, stretch in groupby(nights, lambda pair: pair[1]):
        first, *later = (day for day, _ in stretch)
        stretches.append([f"{first}{f' to {later[-1]}' if later else ''}: {MARKS.get(char, char)}"])
    past = section("Nights", items(stretches[::-1], 6)) if cell.strip else []
    return _blame(cell) + past + section("Lock changes", _changes(cell, len(cell.changes)))


def describe_night(night: Night, *, for_others: bool) -> Page:
    results = [cell.result for cell in night.cells]
    buckets = grouped(night.cells, lambda cell: cell.bucket)
    lead = interruption(len(results), night.planned) + _new_failures(buckets.pop("FAILED", []))
    for bucket, (words, tone) in _BUCKETS.items():
        lead += _in_brief(words.capitalize(), tone, buckets.get(bucket, []))
    by_number = {cell.result.number: cell for cell in night.cells}
    lead += setup_errors(results, lambda group: _who([by_number[result.number] for result in group]))
    blocks = [
        *section("Notes on the night", items([[note] for note in night.notes])),
        *environment.notes(results),
        *section("Drift", environment.notable_drift(results)),
    ]
    if for_others:
        blocks += environment.setting(results, night.rerun)
    else:
        blocks += hint(night.id, [cell.result for cell in sorted(night.cells, key=_rank)[:1]])
    line = [*about("nightly run", night), f", as of {night.as_of}" if night.as_of else ""]
    tone = TONES[night.exit_status or (3 if night.planned > len(results) else 0)]
    grid = _grid(night) if results else None
    verdict, tally = _verdict(night)
    return Page(night.name, line, [verdict], tone, grid, blocks, lead, tally)
