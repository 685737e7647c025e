"""From two ends that differ to the guilty changes, and each cause's first bad release."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from reprorun.errors import SetupError
from reprorun.investigate.changes import PYTHON, Changes
from reprorun.investigate.ends import Compared
from reprorun.investigate.lab import Setup
from reprorun.investigate.releases import PackageReleases, PythonReleases, Releases
from reprorun.model.bisection import Culprit, Untested
from reprorun.model.report import Change
from reprorun.search import Answer, Boundary, Member, StopSearch, find_boundary, find_culprits


@dataclass(frozen=True)
class Traced:
    culprits: tuple[Culprit, ...] = ()
    suspects: tuple[Change, ...] = ()
    reason: str | None = None  # why there are no culprits
    notes: tuple[str, ...] = ()


class Tracer:
    def __init__(self, compared: Compared, changes: Changes) -> None:
        self._compared, self._changes = compared, changes
        self._judge, self._lab = compared.judge, compared.judge.lab
        self._mixed: dict[frozenset[str], Setup] = {}

    def _mix(self, moved: frozenset[str]) -> Setup:
        if moved not in self._mixed:
            self._mixed[moved] = self._changes.mix(moved)
        return self._mixed[moved]

    def trace(self) -> Traced:
        traced = self._search()
        if self._too_hasty:
            self._lab.tell("A probe that was stopped as hanging is only slow, so the search starts again.")
            self._judge.timeout = self._compared.bad_timeout
            self._judge.tried.clear()
            traced = self._search()
        return traced

    def _search(self) -> Traced:
        compared, changes = self._compared, self._changes
        self._notes: list[str] = []
        self._neighbours: list[tuple[Setup, Setup]] = []
        self._too_hasty = False
        order, hints = changes.search_order(compared.good.example("good"), compared.bad.example("bad"))
        self._lab.tell(f"The ends differ. Searching {len(order)} change{'s' * (len(order) != 1)}.")
        probe = self._judge.probe(self._mix)
        found = find_culprits(order, probe, hints=hints, ends=compared.tally, width=self._lab.width)
        if found.status != "found":
            return self._unproven(found.suspects, found.reason)
        names = [member.name for member in found.members]
        if ours := [
            each.name for each in found.members if each.role == "cause" and each.name in changes.dropped
        ]:
            return self._unproven(
                names, f"{ours[0]} could not be installed on one end, so its pin is untested"
            )
        try:
            culprits = tuple(self._culprit(member, found.members) for member in found.members)
            self._confirm()
        except StopSearch as doubt:
            return self._unproven(list(changes.all), doubt.reason)
        if self._lab.interrupted:
            return self._unproven(names, self._lab.stopped)
        self._look_for_another_cause(names)
        return Traced(culprits, notes=tuple(self._notes))

    def _unproven(self, suspects: Sequence[str], reason: str | None) -> Traced:
        return Traced(suspects=tuple(self._changes.all[name] for name in suspects), reason=reason)

    def _culprit(self, member: Member, members: Sequence[Member]) -> Culprit:
        name, change = member.name, self._changes.all[member.name]
        culprit = Culprit(name, change.good, change.bad, member.role)
        if member.role == "companion":
            return culprit
        if member.lockstep:
            self._notes.append(
                f"No run could part {name} from {', '.join(member.lockstep)}, so the fault may lie in either."
            )
        failing = frozenset(each.name for each in members)
        pair = self._mix(self._cured(failing, member)), self._mix(failing)
        if change.good and change.bad and change.good != change.bad:
            try:
                return self._narrowed(culprit, self._releases(member, members), *pair)
            except SetupError as error:
                self._notes.append(f"The search among the releases of {name} gave no result: {error}.")
        self._neighbours.append(pair)
        return culprit

    def _cured(self, failing: frozenset[str], member: Member) -> frozenset[str]:
        """The failing set with this cause taken back, as a run has shown it to pass."""
        judge, tally = self._judge, self._compared.tally
        passing = (
            moved
            for moved, setup in self._mixed.items()
            if moved <= failing - {member.name}
            if setup.key in judge.tried and judge.tried[setup.key].verdict(tally) == "good"
        )
        return max(passing, key=len, default=frozenset())

    def _releases(self, member: Member, members: Sequence[Member]) -> Releases:
        if member.name == PYTHON:
            return PythonReleases(self._changes, members, member, self._lab.runner.interpreters)
        return PackageReleases(self._changes, members, member)

    def _narrowed(self, culprit: Culprit, releases: Releases, good: Setup, bad: Setup) -> Culprit:
        assert culprit.good
        assert culprit.bad
        pins = {culprit.good: good, culprit.bad: bad}
        setup_for = functools.cache(lambda version: pins.get(version) or releases.setup(version))
        if count := len(releases.between):
            self._lab.tell(f"Searching {count} release{'s' * (count != 1)} of {culprit.name}.")
        ordered = [culprit.good, *releases.between, culprit.bad]
        known: dict[str, Answer] = {culprit.good: "good", culprit.bad: "bad"}
        for group in releases.milestones:
            few = [ordered[0], *(each for each in ordered[1:-1] if each in group), ordered[-1]]
            if len(few) in (2, len(ordered)):
                continue
            if len(few) == 4 and self._lab.width > 1 and self._lab.options.repeat == 1:
                with contextlib.suppress(StopSearch):  # the likeliest neighbours, side by side
                    known |= zip(few[1:3], self._judge.probe(setup_for)(few[1:3]), strict=True)
            coarse = self._boundary(few, setup_for, known)
            known = {coarse.last_good or few[0]: "good", coarse.first_bad or few[-1]: "bad"}
            first, last = map(ordered.index, known)
            ordered = ordered[first : last + 1]
            known |= dict.fromkeys(coarse.between, "inconclusive")
        found = self._boundary(ordered, setup_for, known)
        if found.status != "found" or not (found.last_good and found.first_bad):
            raise SetupError(found.reason)
        self._neighbours.append((setup_for(found.last_good), setup_for(found.first_bad)))
        lock = setup_for(found.first_bad).lock
        return replace(
            culprit,
            last_good=found.last_good,
            first_bad=found.first_bad,
            yanked=any(each.yanked for each in (lock.packages if lock else ()) if each.name == culprit.name),
            direction="fixed" if releases.good_is_newer else "broke",
            untested=tuple(Untested(each, self._judge.obstacles[each]) for each in found.between),
        )

    def _boundary(
        self, ordered: Sequence[str], setup_for: Callable[[str], Setup], known: dict[str, Answer]
    ) -> Boundary:
        probe, tally = self._judge.probe(setup_for), self._compared.tally
        return find_boundary(ordered, probe, known=known, ends=tally, width=self._lab.width)

    def _look_for_another_cause(self, names: Sequence[str]) -> None:
        """The suggested pin would not mend a bad end that has a second way to the same failure."""
        others = frozenset(self._changes.all).difference(names)
        if others and not self._compared.tally.good_failed:
            with contextlib.suppress(StopSearch):
                if self._judge.probe(self._mix)([others]) == ["bad"]:
                    self._notes.append(
                        f"There is another cause: the bad end still fails with {' and '.join(names)} taken back. "
                        "Hold the good pin with --with, and bisect again."
                    )

    def _confirm(self) -> None:
        """Runs the neighbours once more, since one run of each would let a flaky script blame anything.

        A hang gets the bad end's full time. Under --repeat the searches confirm their own results.
        """
        judge, lab = self._judge, self._lab
        hasty = judge.failure.is_hang and judge.timeout < self._compared.bad_timeout
        if lab.options.repeat > 1:
            return
        wanted = {
            s.key: (s, answer)
            for pair in self._neighbours
            for s, answer in zip(pair, ("good", "bad"), strict=True)
        }
        try:
            answers = judge.run(
                [setup for setup, _ in wanted.values()], self._compared.bad_timeout if hasty else None
            )
        except StopSearch as stop:
            self._notes.append(f"The result was not run a second time: {stop.reason}.")
            return
        for (setup, expected), answer in zip(wanted.values(), answers, strict=True):
            if answer != expected:
                self._too_hasty = hasty and expected == "bad"
                raise StopSearch(
                    f"the script is flaky: {setup.label} was {expected} once, and {answer} when it ran again; "
                    "give --repeat 10"
                )
