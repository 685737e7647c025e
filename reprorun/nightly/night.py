"""One night: run every cell, judge it, rerun what newly failed, and find the blame."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from reprorun.errors import SetupError
from reprorun.history.ledger import Ledger, Verdict
from reprorun.model.night import Night, NightCell
from reprorun.model.result import CellResult, Progress
from reprorun.model.task import Finished
from reprorun.nightly.blame import Bisect, find_blame
from reprorun.nightly.buckets import Evidence, classify
from reprorun.nightly.cells import SuiteCell
from reprorun.nightly.changes import inputs_digest, lock_changes, script_digest
from reprorun.nightly.reruns import MOST_RERUNS, finishing, rerun
from reprorun.render.text import count
from reprorun.runner import Executor, Watcher

# Entered as verdicts only when the night is over. News that nobody got to read is news again tomorrow.
_NEWS = ("FAILED", "FIXED")


@dataclass(frozen=True)
class _Judged:
    finished: Finished
    series: int | None
    evidence: Evidence
    verdict: Verdict
    cell: NightCell


class NightRun:
    """Its steps are called in order. `night` holds what has finished, at any moment."""

    def __init__(
        self, cells: Sequence[SuiteCell], executor: Executor, ledger: Ledger, tell: Callable[[str], None]
    ) -> None:
        self._cells = {cell.task.number: cell for cell in cells}
        self._executor, self._ledger, self._tell = executor, ledger, tell
        self._scripts: dict[str, str] = {}
        self._judged: dict[int, _Judged] = {}
        self._notes = ["It overlapped the run before it, so the two count as one night."] * ledger.overlaps
        self._recording = True

    @property
    def night(self) -> Night:
        night = self._ledger.night
        cells = tuple(self._judged[number].cell for number in sorted(self._judged))
        return replace(night, cells=cells, notes=(*night.notes, *self._notes))

    def run_cells(self, watch: Watcher | None = None) -> None:
        def named(step: Progress) -> None:
            if watch:
                watch(replace(step, label=f"{self._cells[step.number].watched.name} {step.label}"))

        tasks = [cell.task for cell in self._cells.values() if not cell.obstacle]
        for finished in finishing(self._executor, tasks, watch and named):
            self.enter(finished)
        for number, cell in self._cells.items():
            if cell.obstacle:
                result = CellResult(number, cell.task.cell.python, "setup-error", reason=cell.obstacle)
                self.enter(Finished(cell.task, result, None))

    def enter(self, finished: Finished) -> None:
        """Judges a cell against its past, and records it."""
        task, cell = finished.task, self._cells[finished.task.number]
        watched, series = cell.watched, None
        with self._writing():
            series = self._ledger.series(cell.key, finished.result.platform)
        past = self._ledger.past(series)
        if watched.name not in self._scripts:
            self._scripts[watched.name] = script_digest(task.repro)
        inputs = inputs_digest(self._scripts[watched.name], task.cell.env, task.options, finished.lock)
        self._judge(finished, series, Evidence(finished.result, inputs, past, watched.unstable, cell.known))

    def rerun_new_failures(self) -> None:
        failures = [each.finished for each in self._new_failures()]
        if failures:
            self._tell(f"Rerunning {count(len(failures), 'new failure')}, up to {MOST_RERUNS} times.")
        for result, signatures in rerun(self._executor, failures):
            first = self._judged[result.number]
            evidence = replace(first.evidence, result=result, signatures=signatures)
            self._judge(replace(first.finished, result=result), first.series, evidence)

    def blame_new_failures(self, bisect: Bisect, seconds: float) -> None:
        """One cell of each distinct failure comes first, and those share the time evenly."""
        deadline = time.monotonic() + seconds
        failures = [each for each in self._new_failures() if each.cell.last_good]
        firsts = {each.verdict.signature: each.cell.result.number for each in reversed(failures)}
        leading = set(firsts.values())
        for done, each in enumerate(
            sorted(failures, key=lambda each: each.cell.result.number not in leading)
        ):
            good = self._ledger.last_good(each.series)
            assert good
            share = (deadline - time.monotonic()) / max(1, len(leading) - done)
            if share > 0 and each.cell.changes:
                self._tell(f"Looking for what broke {each.cell.repro} on {each.finished.task.label}.")
            blame = find_blame(self._executor, bisect, good[1], each.finished, share)
            self._keep(replace(each, cell=replace(each.cell, culprits=blame.culprits, blame_note=blame.note)))

    def conclude(self) -> None:
        for each in self._judged.values():
            if each.cell.bucket in _NEWS:
                self._keep(each, over=True)
        self.close()

    def close(self, *notes: str) -> None:
        self._notes += notes
        with self._writing():
            self._ledger.close(self.night)

    def _new_failures(self) -> list[_Judged]:
        return [each for _, each in sorted(self._judged.items()) if each.cell.bucket == "FAILED"]

    def _judge(self, finished: Finished, series: int | None, evidence: Evidence) -> None:
        judgement, past = classify(evidence), evidence.past
        bucket, watched = judgement.verdict.bucket, self._cells[finished.task.number].watched
        cell = NightCell(
            *(watched.name, finished.result, bucket, judgement.reason, judgement.streak, watched.url),
            culprits=past.culprits if bucket == "BROKEN_TRUNK" else (),
            strip=past.strip,
        )
        if bucket == "FAILED":
            good = self._ledger.last_good(series)
            if good and good[1].lock and finished.lock:
                cell = replace(cell, last_good=good[0], changes=lock_changes(good[1].lock, finished.lock))
            else:
                cell = replace(cell, blame_note="History has no good night to compare it with.")
        self._keep(_Judged(finished, series, evidence, judgement.verdict, cell))

    def _keep(self, judged: _Judged, *, over: bool = False) -> None:
        self._judged[judged.cell.result.number] = judged
        verdict = judged.verdict if over or judged.cell.bucket not in _NEWS else None
        if self._recording:
            with self._writing():
                self._ledger.record(judged.series, judged.finished, judged.cell, verdict)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        """A history that cannot be written does not cost the verdicts."""
        try:
            yield
        except SetupError as error:
            if self._recording:
                self._notes.append(f"This night is not recorded whole: {error}.")
            self._recording = False
