"""What was read from a report, and how two of its environments differ."""

import shlex
from collections.abc import Sequence

from reprorun.model.report import Change, Freeze, Report
from reprorun.render.page import Block, Code, Grid, Line, Page, Paragraph, Row, Section, Span, items, section
from reprorun.render.text import count, excerpt, listing

_KINDS = {"record": "all that was installed", "partial": "a partial listing", "request": "requirements"}
_CHANGES = {
    "version": "version",
    "added": "added",
    "removed": "removed",
    "spelling": "same version, spelled otherwise",
    "source": "source only",
}
_SHOWN_FILES = 10


def _environment(freeze: Freeze) -> Section:
    pins = [f"{entry.name}=={entry.version}" for entry in freeze.entries if entry.version]
    loose = [entry.name + entry.specifier for entry in freeze.entries if not entry.version]
    blocks: list[Block] = [
        Paragraph([Span(f"{title} ({len(names)}): ", "strong"), " ".join(names)])
        for title, names in (("Pinned", pins), ("Not pinned", loose))
        if names
    ]
    blocks += items(
        [[Span(f"Line {line.number} was not read: ", "warn"), line.text] for line in freeze.unread]
    )
    name = " ".join(
        filter(None, ("Environment", freeze.label, None if freeze.role == freeze.label else freeze.role))
    )
    return Section([f"{name}: {count(len(freeze.entries), 'package')}, {_KINDS[freeze.kind]}"], blocks)


def describe_report(report: Report) -> Page:
    platform = " ".join(filter(None, (report.system, report.machine)))
    facts = [f"Python {report.python}" if report.python else "no Python stated", platform]
    files = [Code(excerpt(text, 60, 10), name) for name, text in list(report.files.items())[:_SHOWN_FILES]]
    others = [*list(report.files)[_SHOWN_FILES:], *report.binaries]
    choices = [[f"{number}. {line}"] for number, line in enumerate(report.candidates, 1)]
    blocks = [
        *items([[note] for note in report.notes]),
        *section("Files", [*files, *([Paragraph([f"Also: {listing(others, most=20)}"])] if others else [])]),
        *section("Scripts to choose from, with --script", items(choices) if len(choices) > 1 else []),
        *section("Symptoms", items([[str(symptom)] for symptom in report.symptoms])),
        *section("Attachments", items([[url] for url in report.attachments])),
        *map(_environment, report.environments),
    ]
    verdict: Line = (
        ["It runs as ", Span(shlex.join(report.command), "code")] if report.command else ["It has no script."]
    )
    return Page("Report", [", ".join(filter(None, facts))], verdict, "plain", None, blocks)


def describe_changes(good: Freeze, bad: Freeze, changes: Sequence[Change]) -> Page:
    real = [change for change in changes if change.kind not in ("spelling", "source")]
    rows = [
        Row([change.name, change.good or "-", change.bad or "-", _CHANGES[change.kind]])
        for change in sorted(changes, key=lambda change: change.kind in ("spelling", "source"))
    ]
    mere = (
        f"; {len(changes) - len(real)} of them only in spelling or source" if len(real) < len(changes) else ""
    )
    differ = f"{count(len(changes), 'package')} {'differs' if len(changes) == 1 else 'differ'}{mere}."
    grid = Grid(["package", "good", "bad", "change"], rows) if rows else None
    verdict = differ if changes else "The two do not differ."
    return Page("Diff", [f"{good.label} against {bad.label}"], [verdict], "plain", grid, [])
