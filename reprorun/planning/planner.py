"""The steps from a cell's needs to its lock."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from packaging.specifiers import SpecifierSet

from reprorun.errors import SetupError
from reprorun.index.access import IndexAccess
from reprorun.model.lock import Build, Lock, Package
from reprorun.model.report import Entry
from reprorun.model.task import Question
from reprorun.planning import direct
from reprorun.planning.catalog import Catalog, name_of
from reprorun.planning.draft import Choice, Draft
from reprorun.planning.exclusions import excluded, exclusion
from reprorun.planning.latest import latest_release
from reprorun.planning.lockstep import Lockstep
from reprorun.planning.needed import keep_only_needed
from reprorun.planning.pins import UNDATED, Pins, freeze_date, is_settled, stamp
from reprorun.planning.resolver import Resolution, Resolver, Want, wants_of
from reprorun.planning.target import Target, parse_version, specifier_of

_HIDDEN_BY_PIP = "pip freeze leaves it out before Python 3.12"


@dataclass(frozen=True)
class Plan:
    lock: Lock
    floats: bool  # tomorrow's index, or an edit to a checkout, could give another lock


def plan(
    question: Question, access: IndexAccess, built: Callable[[Package], Build | None], pool: Executor
) -> Plan:
    freeze, allow_urls = question.needs.freeze, question.options.allow_urls
    index = access.index(freeze.indexes, freeze.find_links) if allow_urls else access.index()
    catalog = Catalog(access, index, Target(question.interpreter, question.platform), built, pool)
    return _Planner(question, catalog).run()


class _Planner:
    def __init__(self, question: Question, catalog: Catalog) -> None:
        self._question, self._needs, self._options = question, question.needs, question.options
        self._catalog, self._draft = catalog, Draft()
        self._freeze = question.needs.freeze
        self._is_request = self._freeze.kind == "request"
        self._now = stamp(datetime.now(UTC))
        as_of = self._needs.as_of or (None if self._needs.latest else self._freeze.as_of)
        self._as_of = f"{as_of.isoformat()}T23:59:59" if as_of else None
        self._floats = False

    def run(self) -> Plan:
        given = self._given_entries()
        entries = self._screen({entry.name for entry in given} | self._draft.choices.keys())
        named = [entry for entry in (*entries, *given) if entry.origin != "archive" or entry.version]
        self._catalog.each(self._look_up, named)
        own_date = None if self._is_request else freeze_date(self._catalog, entries)
        around = self._needs.around and f"{self._needs.around.isoformat()}T23:59:59"
        self._date = self._as_of or around or own_date or self._now
        pins = Pins(self._catalog, self._draft, own_date or self._date, exact=self._options.exact)
        pinned = {entry.name: entry for entry in entries if is_settled(entry) or entry.origin == "conda"}
        loose = [entry for entry in entries if entry.name not in pinned]
        self._catalog.each(pins.place, pinned.values())
        for entry in filter(is_settled, given):
            pins.place(entry, fixed=True)
        self._draft.choices = dict(sorted(self._draft.choices.items()))
        self._mark_replacements()
        self._catalog.each(
            lambda choice: self._catalog.requirements(choice.package), self._draft.choices.values()
        )
        self._complete(loose, [entry for entry in given if not is_settled(entry)])
        if self._options.only_needed:
            keep_only_needed(self._catalog, self._draft, self._question.imports, self._question.reached)
        return Plan(self._lock(), self._floats)

    def _look_up(self, entry: Entry) -> None:
        version = parse_version(entry.version) if entry.version else None
        if version:
            self._catalog.find(entry.name, version)
        else:
            self._catalog.releases(entry.name, known_since=0)

    def _given_entries(self) -> list[Entry]:
        """Places the user's paths and URLs, and returns their other entries."""
        entries = []
        for entry in self._needs.given:
            if entry.origin != "index":
                self._floats = True
                self._place_direct(entry, fixed=True)
            elif self._catalog.target.applies(entry.marker) and entry.name not in self._needs.absent:
                entries.append(replace(entry, rough=False))
        for name in self._needs.latest:
            self._floats = True
            version = latest_release(self._catalog, name, self._as_of).release.version
            entries = [*(entry for entry in entries if entry.name != name), Entry(name, version)]
        return entries

    def _place_direct(self, entry: Entry, *, fixed: bool) -> None:
        package = direct.locate(self._catalog, entry, foreign=not fixed)
        self._draft.choices[package.name] = Choice(
            package, None, entry.version, frozenset(entry.extras), fixed
        )
        if package.revision:
            self._draft.notes.append(direct.describe_revision(package))

    def _screen(self, replaced: set[str]) -> list[Entry]:
        """Drops what does not belong in this cell, places URLs, and returns what is to come from the index."""
        target, reasons = self._catalog.target, excluded(self._freeze.entries)
        kept: dict[str, Entry] = {}
        applying = {entry.name for entry in self._freeze.entries if target.applies(entry.marker)}
        for entry in self._freeze.entries:
            if (
                entry.name in replaced
                or entry.name in self._needs.absent
                or entry.name in self._draft.dropped
            ):
                continue
            remote = entry.origin in ("archive", "vcs") and direct.is_remote(entry)
            if not target.applies(entry.marker):
                if entry.name not in applying and not self._is_request:
                    self._draft.drop(
                        entry.name, entry.version, f"its marker does not apply here: {entry.marker}"
                    )
            elif entry.name in reasons:
                self._drop(entry, reasons[entry.name])
            elif remote and self._options.allow_urls:
                self._place_foreign(entry, kept)
            elif entry.origin == "vcs" or (remote and not entry.version):
                self._drop(entry, "it comes from a URL, which is fetched only with --allow-urls")
            elif entry.origin == "local" or (entry.origin == "archive" and not entry.version):
                self._drop(entry, "it is a project on the reporter's machine; give yours with --with PATH")
            else:
                kept[entry.name] = _merged(kept.get(entry.name), entry)
        if (self._freeze.indexes or self._freeze.find_links) and not self._options.allow_urls:
            self._draft.notes.append(
                "The freeze's own index options were not used; --allow-urls would use them."
            )
        return list(kept.values())

    def _place_foreign(self, entry: Entry, from_index: dict[str, Entry]) -> None:
        try:
            self._place_direct(entry, fixed=False)
        except direct.UnusableError as error:
            if entry.origin == "archive" and entry.version:
                from_index[entry.name] = replace(entry, url=None)
            else:
                self._drop(entry, str(error))

    def _drop(self, entry: Entry, reason: str) -> None:
        if self._options.exact:
            raise SetupError(f"{entry.name} cannot be installed: {reason}. Leave out --exact to drop it")
        self._draft.drop(entry.name, entry.version, reason)

    def _mark_replacements(self) -> None:
        had = {entry.name: entry.version for entry in self._freeze.entries}
        for name, choice in self._draft.choices.items():
            if choice.fixed:
                choice.disturbs = had.get(name) != choice.package.version

    def _complete(self, loose: list[Entry], loose_given: list[Entry]) -> None:
        lockstep = Lockstep(self._catalog, self._draft)
        if not self._options.exact:
            lockstep.settle()
        if loose_given and not self._is_request:
            # The user's range means today's newest, and the freeze then makes room for it.
            wants = [_want(entry, fixed=True, date=self._as_of or self._now) for entry in loose_given]
            resolution = self._resolve(wants)
            for entry in loose_given:
                found = resolution.found[entry.name][0]
                self._draft.choices[entry.name] = Choice(
                    found.package, found.listed, None, found.extras, True, True
                )
            self._floats, loose_given = self._floats or not self._as_of, []
            if not self._options.exact:
                lockstep.settle()
        wants = [_want(entry, fixed=True) for entry in loose_given] + self._own_wants(loose, loose_given)
        for choice in self._draft.choices.values():
            for want in wants_of(self._catalog, choice.package, choice.extras):
                if want.name not in self._draft.choices and not self._stays_out(want.name):
                    wants.append(replace(want, fixed=choice.fixed and self._is_request))
                elif want.name in self._draft.choices and want.extras:
                    wants.append(replace(want, specifier=SpecifierSet()))
        self._adopt(self._resolve(wants), {entry.name: entry for entry in loose})

    def _own_wants(self, loose: list[Entry], loose_given: list[Entry]) -> list[Want]:
        """The freeze's unpinned entries, and what it is known to leave out."""
        choices, imports = self._draft.choices, self._question.imports
        guessed = [each for each in imports if not each.optional and not self._stays_out(each.package)]
        if self._freeze.kind != "partial":
            guessed = [each for each in guessed if any(entry.name == each.package for entry in loose)]
        guessed = [each for each in guessed if each.package not in choices]
        # cv2 need not mean opencv-python when another package here provides it.
        providers = [c.package for c in choices.values() if c.fixed or self._freeze.kind == "partial"]
        if guessed and loose_given:
            found = self._resolve([_want(entry, fixed=True) for entry in loose_given]).found
            providers += [found[entry.name][0].package for entry in loose_given]
        if guessed:
            self._catalog.each(self._catalog.modules, providers)
        provided = {module for package in providers if guessed for module in self._catalog.modules(package)}
        covered = {each.package for each in guessed if each.module in provided}
        by_name = self._freeze.label is None  # the entries themselves were guessed from imports
        wants = [_want(entry) for entry in loose if not (by_name and entry.name in covered)]
        names = {entry.name for entry in loose} | covered
        wants += [
            Want(each.package, SpecifierSet(), why=f"the script imports {each.module}")
            for each in guessed
            if each.package not in names
        ]
        hidden = (
            "setuptools" not in choices and "setuptools" not in names and not self._stays_out("setuptools")
        )
        if hidden and not self._is_request and self._catalog.target.interpreter.minor < (3, 12):
            wants.append(Want("setuptools", SpecifierSet(), why=_HIDDEN_BY_PIP))
        return wants

    def _stays_out(self, name: str) -> bool:
        return name in self._needs.absent or name in self._draft.dropped or exclusion(name) is not None

    def _resolve(self, wants: Sequence[Want]) -> Resolution:
        strict = self._as_of is not None
        resolver = Resolver(self._catalog, self._draft, self._date, strict=strict, stays_out=self._stays_out)
        return resolver.resolve(wants, tolerate_conflicts=not self._is_request)

    def _adopt(self, resolution: Resolution, loose: dict[str, Entry]) -> None:
        choices, day = self._draft.choices, self._date[:10]
        for name, (found, want) in resolution.found.items():
            if name in choices:
                choices[name].extras |= found.extras
                continue
            choice = choices[name] = Choice(found.package, found.listed, None, found.extras, want.fixed)
            self._floats = self._floats or self._date >= self._now
            late = (found.package.uploaded or "")[:19] > self._date
            when = f"the first release after {day} that fits" if late else f"as of {day}"
            when = when if found.package.uploaded else UNDATED
            if name in loose and not self._is_request:
                choice.wanted = loose[name].specifier or None
                choice.kind, choice.reason = "inferred", f"the freeze gives no exact version; {when}"
            elif not self._is_request:
                choice.kind, choice.reason = "added", f"{want.why}; {when}"
        for name, (want, reason) in resolution.unavailable.items():
            self._floats = self._floats or self._date >= self._now
            if want.why != _HIDDEN_BY_PIP:
                if self._options.exact:
                    raise SetupError(f"{reason}. Leave out --exact to go on without it")
                self._draft.drop(
                    name, str(want.specifier) or None, "; ".join(filter(None, (want.why, reason)))
                )
        if resolution.ignored_pins:
            self._draft.notes.append(
                "No release of what had to be added agrees with every pin; the pins were kept."
            )

    def _lock(self) -> Lock:
        choices, notes = self._draft.choices, self._draft.notes
        packages, known = [], choices.keys() | self._draft.dropped.keys()
        for name, choice in sorted(choices.items()):
            needed = {name_of(each) for each in self._catalog.requirements(choice.package, choice.extras)}
            packages.append(replace(choice.package, requires=tuple(sorted((needed - {name}) & known))))
        had = {entry.name: entry for entry in self._freeze.entries}
        for name in self._needs.latest:
            choice = choices[name]
            if name in had and had[name].version != choice.package.version:
                choice.wanted, choice.kind, choice.reason = had[name].version, "moved", "--latest asks for it"
        if from_conda := sum(entry.origin == "conda" and name in choices for name, entry in had.items()):
            plural = "build was" if from_conda == 1 else "builds were"
            notes.append(f"{from_conda} conda {plural} replaced by wheels, whose C libraries differ.")
        if self._as_of and (undated := [p.name for p in packages if not p.uploaded and not p.revision]):
            notes.append(
                f"The index gives no dates for {', '.join(undated[:5])}, so --as-of could not apply."
            )
        return Lock(
            self._question.interpreter, tuple(packages), self._draft.drift, tuple(dict.fromkeys(notes))
        )


def _want(entry: Entry, *, fixed: bool = False, date: str | None = None) -> Want:
    return Want(entry.name, specifier_of(entry.specifier), frozenset(entry.extras), fixed=fixed, date=date)


def _merged(earlier: Entry | None, entry: Entry) -> Entry:
    """Two lines for one name, whose markers both apply."""
    if earlier is None or entry.version:
        return entry
    specifier = ",".join(filter(None, (earlier.specifier, entry.specifier)))
    return replace(earlier, specifier=specifier, extras=(*earlier.extras, *entry.extras))
