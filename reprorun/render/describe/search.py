"""The result of a bisect or a minimize."""

from collections.abc import Sequence
from dataclasses import replace

from reprorun.model.bisection import Bisection, Culprit, End, Minimized, Probe
from reprorun.model.result import CellResult
from reprorun.render.describe import labels
from reprorun.render.describe.cell import lock
from reprorun.render.describe.culprits import advice, blame, changes_grid
from reprorun.render.describe.environment import setting
from reprorun.render.describe.failures import evidence, headline
from reprorun.render.describe.run import about
from reprorun.render.page import Block, Grid, Line, Page, Paragraph, Row, Section, Span, Tone, items, section
from reprorun.render.text import count, listing, sentence, shorten

_VERDICT_TONES: dict[str, Tone] = {"good": "good", "bad": "bad", "inconclusive": "warn"}


def ends(bisection: Bisection) -> dict[str, End]:
    """The ends that ran, numbered apart whatever runs they came from."""
    both = enumerate((("good", bisection.good), ("bad", bisection.bad)), 1)
    return {side: replace(end, result=replace(end.result, number=n)) for n, (side, end) in both if end}


def _culprit_grid(culprits: Sequence[Culprit]) -> Grid:
    rows = [
        Row(
            [
                Span(each.name, "strong" if each.role == "cause" else "plain"),
                each.role,
                each.good or "absent",
                each.bad or "absent",
                each.last_good or "-",
                (each.first_bad or "-") + " (yanked)" * each.yanked,
            ]
        )
        for each in culprits
    ]
    return Grid(["package", "role", "good end", "bad end", "last good", "first bad"], rows)


def _end_row(side: str, end: End) -> Row:
    name = Span(side, link="#" + labels.anchor(end.result))
    failed = f"{end.failures} of {count(end.runs, 'run')}"
    return Row([name, end.label, end.result.python, labels.outcome_span(end.result), failed])


def _trouble(where: str, result: CellResult) -> list[Block]:
    if result.outcome == "setup-error":
        return [Section([f"{where} could not be set up"], [Paragraph([result.reason or ""])], "warn")]
    title: Line = [f"{where} fails: ", Span(shorten(headline(result)), "code")]
    return [Section(title, evidence(result), "bad")] if result.failed else []


def _probe_row(number: int, probe: Probe) -> Row:
    tried = (f"{name} {version}" if version else f"no {name}" for name, version in probe.versions.items())
    seen = probe.signature if probe.verdict == "inconclusive" and probe.signature else probe.outcome
    repeats = f" ({probe.failures}/{probe.runs} failed)" * (probe.runs > 1)
    verdict = Span(probe.verdict, _VERDICT_TONES[probe.verdict])
    return Row([str(number), listing(tried, most=2) or "nothing", verdict, shorten(seen, 100) + repeats])


def _reason(result: Bisection | Minimized) -> list[Block]:
    return [Paragraph([sentence(result.reason)])] if result.reason else []


def _notes(result: Bisection | Minimized, cells: Sequence[CellResult]) -> list[Block]:
    notes = dict.fromkeys([*result.notes, *(note for cell in cells for note in cell.notes)])
    return section("Notes", items([[note] for note in notes], 12))


def describe_bisection(bisection: Bisection, *, for_others: bool) -> Page:
    found = bisection.status == "found" and bisection.culprits
    unfound = "The two ends do not differ." if bisection.status == "same" else "The bisect is inconclusive."
    sides = ends(bisection)
    results = [end.result for end in sides.values()]
    ends_grid = Grid(
        ["end", "given as", "Python", "outcome", "failed"], [_end_row(*e) for e in sides.items()]
    )
    probes = [_probe_row(number, probe) for number, probe in enumerate(bisection.probes, 1)]
    probes_grid = Grid(["#", "changed from the good end", "verdict", "outcome"], probes, (0,))
    blocks = [
        *section("Remaining suspects", changes_grid(bisection.suspects, "good end", "bad end", 50)),
        *section("Ends", [ends_grid] if sides else []),
        *(block for side, end in sides.items() for block in _trouble(f"The {side} end", end.result)),
        *section(f"Probes ({len(probes)})", [probes_grid] if probes else [], folded=len(probes) > 12),
        *_notes(bisection, results),
        *(setting(results[-1:], bisection.rerun) if for_others else []),
    ]
    return Page(
        bisection.name,
        [*about("bisect", bisection, bisection.url), f", {count(bisection.runs, 'run')}"],
        [blame(bisection.culprits) if found else unfound],
        "bad" if found else "warn",
        _culprit_grid(bisection.culprits) if bisection.culprits else None,
        blocks,
        lead=(advice(bisection.culprits) if found else []) + _reason(bisection),
    )


def _minimized_verdict(minimized: Minimized) -> str:
    if minimized.status == "nothing-fails":
        return "Nothing fails, so there is nothing to minimize."
    if minimized.status == "inconclusive":
        return "The search for a smaller freeze is inconclusive."
    if not minimized.pins:
        return "The failure needs no package at all."
    return f"The failure stays with {len(minimized.pins):,} of {count(minimized.original, 'pin')}."


def describe_minimized(minimized: Minimized, *, for_others: bool) -> Page:
    results = [minimized.result] if minimized.result else []
    lead = _reason(minimized)
    if minimized.signature and not any(result.signature == minimized.signature for result in results):
        lead.append(Paragraph(["Signature: ", Span(minimized.signature, "code")]))
    if minimized.written and not for_others:
        lead.append(Paragraph([f"Written to {minimized.written}."]))
    blocks = [
        *lock(minimized.pins, "Pins kept" if minimized.status == "found" else "Pins so far", folded=False),
        *(block for result in results for block in _trouble(f"On {result.python} the script", result)),
        *_notes(minimized, results),
        *(setting(results, minimized.rerun) if for_others else []),
    ]
    line = [*about("minimize", minimized), f", {count(minimized.runs, 'run')}"]
    tone: Tone = "bad" if minimized.status == "found" else "warn"
    return Page(minimized.name, line, [_minimized_verdict(minimized)], tone, None, blocks, lead)
