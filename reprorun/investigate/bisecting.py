"""A whole bisect: the ends, the search, and the result with its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

from reprorun.history import History
from reprorun.investigate.changes import Changes, differences, is_our_loss
from reprorun.investigate.ends import Compared, compare_ends
from reprorun.investigate.judging import Tried
from reprorun.investigate.lab import Lab, Setup, open_journal
from reprorun.investigate.tracing import Tracer
from reprorun.model.bisection import Bisection, Probe
from reprorun.model.cell import Cell, Options
from reprorun.model.lock import Drift, Lock
from reprorun.model.report import Change, Repro
from reprorun.runner import Runner
from reprorun.search import Ends, StopSearch


@dataclass(frozen=True)
class Bisected:
    result: Bisection
    ends: tuple[Setup, Setup]  # as they ran


def blame(
    runner: Runner,
    history: History,
    repro: Repro,
    cell: Cell,
    options: Options,
    good: Lock,
    bad: Lock,
    *,
    seconds: float,
) -> Bisection:
    """Bisects what changed between two recorded locks: packages, and the interpreter if it differs.

    Both are run again first. When `seconds` are spent, the result is what is known by then, and the same
    question resumes from there. No run is added to the history. Ctrl-C raises KeyboardInterrupt.
    """

    def end(label: str, lock: Lock, other: Lock) -> Setup:
        lacks = other.versions.keys() - lock.versions.keys() - {each.name for each in lock.drift}
        return Setup(label, replace(cell, lacks=tuple(sorted({*cell.lacks, *lacks}))), lock)

    journal = open_journal(runner, history, "blame", repro, cell, options, good, bad)
    lab = Lab(runner, journal, repro, options, seconds=seconds)
    result = bisect(lab, end("the last pass", good, bad), end("the failure", bad, good)).result
    if lab.interrupted:
        raise KeyboardInterrupt
    return result


def bisect(lab: Lab, good: Setup, bad: Setup, *, either_order: bool = False) -> Bisected:
    """The ends have been planned. With `either_order`, the runs tell which of them is the good one."""
    started = datetime.now(UTC)
    result = Bisection(
        History.new_id(started), lab.runner.engine_name, started, lab.repro.name, "inconclusive", 0
    )
    try:
        compared = compare_ends(lab, good, bad)
        if either_order and compared.is_reversed:
            lab.tell("The first environment is the one that fails, so the two are swapped.")
            compared = compare_ends(lab, bad, good)
        elif not compared.good.count("good") and not compared.is_reversed:
            compared = _as_of_their_releases(lab, good, bad) or compared
        good, bad = compared.good.setup, compared.bad.setup
        result = _conclude(result, compared)
    except StopSearch as stop:
        result = replace(result, reason=stop.reason)
    except KeyboardInterrupt:  # between two runs
        result = replace(result, reason=lab.interrupt().reason)
    if result.status == "inconclusive" and not result.suspects and good.lock and bad.lock:
        result = replace(result, suspects=tuple(Changes(lab, good, bad).all.values()))
    notes = (*result.notes, *lab.close())
    return Bisected(replace(result, runs=lab.runs, notes=notes, url=lab.repro.url), (good, bad))


def _as_of_their_releases(lab: Lab, good: Setup, bad: Setup) -> Compared | None:
    """An old release often fails beside today's dependencies, and worked beside those of its own day."""

    def dated(end: Setup) -> Setup:
        needs = end.cell.needs
        pinned = {entry.name for entry in needs.given if entry.version}
        days = [
            e.uploaded[:10]
            for e in (end.lock.packages if end.lock else ())
            if e.name in pinned and e.uploaded
        ]
        if not days or needs.as_of or needs.freeze.kind != "request":
            return end
        cell = replace(end.cell, needs=replace(needs, around=date.fromisoformat(max(days))))
        return Setup(f"{end.label} as of {max(days)}", cell)

    if good.cell.needs.given == bad.cell.needs.given or dated(good) is good:
        return None
    ends = lab.plan([dated(good), dated(bad)])
    if ends[0].key == good.key:
        return None
    lab.tell("The good end fails beside today's packages, so each pin gets those of its release day.")
    compared = compare_ends(lab, *ends)
    return compared if compared.good.count("good") else None


def _conclude(blank: Bisection, compared: Compared) -> Bisection:
    lab, good, bad = compared.judge.lab, compared.good.setup, compared.bad.setup
    good_end, bad_end = compared.results
    untested = _untested_pins(good, bad)
    notes = [
        f"The {side} end's {each.name} {each.wanted or ''} was {each.kind}"
        f"{f' to {each.installed}' if each.installed else ''}: {each.reason}."
        for side, each, _ in untested
    ]
    result = replace(blank, good=good_end, bad=bad_end, notes=(*compared.notes, *notes))
    if lab.stopped:
        return replace(result, reason=lab.stopped)
    if objection := compared.objection():
        status, reason = objection
        if status == "same" and untested:
            suspects = tuple(dict.fromkeys(change for _, _, change in untested))
            reason = f"the ends behave alike, but a changed pin of {suspects[0].name} could not be installed"
            return replace(result, suspects=suspects, reason=f"{reason}; try another Python with --py")
        if status == "same" and good.lock and bad.lock and not differences(good.lock, bad.lock):
            reason = "both ends come to one environment: a date moves no pin, and --with holds its package"
        return replace(result, status=status, reason=reason)
    if not (good.lock and bad.lock and differences(good.lock, bad.lock)):
        return replace(result, reason="the two ends are the same environment, so the script is flaky")
    traced = Tracer(compared, Changes(lab, good, bad)).trace()
    return replace(
        result,
        status="found" if traced.culprits else "inconclusive",
        culprits=traced.culprits,
        suspects=traced.suspects,
        reason=traced.reason,
        probes=_probes(list(compared.judge.tried.values()), good.lock, compared.tally),
        notes=(*traced.notes, *result.notes),
    )


def _untested_pins(good: Setup, bad: Setup) -> list[tuple[str, Drift, Change]]:
    """The pins that differ between the two freezes, and that an end does not have as its freeze says."""
    before, after = (
        {e.name: e.version or e.url or "*" for e in s.cell.needs.freeze.entries} for s in (good, bad)
    )
    return [
        (side, each, Change(each.name, before.get(each.name), after.get(each.name), "version"))
        for side, setup in (("good", good), ("bad", bad))
        for each in (setup.lock.drift if setup.lock else ())
        if (each.kind == "moved" or is_our_loss(each)) and before.get(each.name) != after.get(each.name)
    ]


def _probes(tried: Sequence[Tried], good: Lock, tally: Ends) -> tuple[Probe, ...]:
    probes = []
    for each in tried:
        assert each.setup.lock
        verdict = each.verdict(tally)
        run = each.example(verdict)
        versions, seconds = differences(good, each.setup.lock), round(sum(r.seconds for r, _ in each.runs), 3)
        said = run.reason or run.signature
        probes.append(Probe(versions, verdict, run.outcome, said, len(each.runs), each.count("bad"), seconds))
    return tuple(probes)
