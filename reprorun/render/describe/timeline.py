"""Cells of a suite, night by night."""

from collections.abc import Sequence

from reprorun.model.night import PastNight, Timeline
from reprorun.render.describe.culprits import blame
from reprorun.render.page import Block, Grid, Hint, Page, Row, Section, Span, Tone
from reprorun.render.text import count, listing, shorten

_TONES: dict[str, Tone] = {"pass": "good", "flaky": "warn", "setup-error": "warn"}


def _remark(night: PastNight) -> str:
    if night.bucket == "FAILED" and night.culprits:
        return blame(night.culprits)
    if night.changes:
        moves = (f"{each.name} {each.good or 'absent'} to {each.bad or 'absent'}" for each in night.changes)
        return listing(moves, most=2)
    return shorten(night.reason or night.signature or "", 120)


def _grid(timeline: Timeline) -> Grid:
    rows = [
        Row(
            [
                str(night.day),
                night.run,
                Span(night.outcome, _TONES.get(night.outcome, "bad")),
                (night.bucket or "") + (f" x{night.streak}" if night.streak > 1 else ""),
                _remark(night),
            ]
        )
        for night in timeline.nights
    ]
    return Grid(["night", "run", "outcome", "bucket", "cause, or change of lock"], rows)


def describe_timelines(timelines: Sequence[Timeline]) -> Page:
    shown = [each for each in timelines if each.nights]
    blocks: list[Block] = [
        Section(
            [f"{each.label} in {each.suite}, on {each.engine} ({each.platform}){', replayed' * each.replay}"],
            [_grid(each)],
        )
        for each in shown
    ]
    for each in shown[:1]:
        blocks.append(Hint("Logs and lock", f"reprorun show {each.nights[0].run} {each.nights[0].number}"))
    verdict = f"{count(len(shown), 'cell')}." if shown else "No night has judged it yet."
    return Page(timelines[0].repro, ["newest first"], [verdict], "plain", None, blocks)
