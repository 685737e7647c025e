"""Finds the release that each of a freeze's entries means, and what stands in for it when it cannot be had."""

from collections.abc import Sequence
from datetime import UTC, datetime

from packaging.version import Version

from reprorun.errors import SetupError
from reprorun.model.lock import DriftKind, Package
from reprorun.model.report import Entry
from reprorun.planning.catalog import Catalog, Listed, Obstacle
from reprorun.planning.draft import Choice, Draft
from reprorun.planning.target import parse_version

UNDATED = "the index gives no dates, so this is its newest"
_Meaning = tuple[Listed, DriftKind | None, str]


def stamp(moment: datetime) -> str:
    """As the index writes times, so that the two compare as text."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S")


def well_after(day: str) -> float:
    """The time from which a look-up is sure to show all that the index had on that day."""
    return datetime.fromisoformat(day[:19]).replace(tzinfo=UTC).timestamp() + 3600


def is_settled(entry: Entry) -> bool:
    """Whether it tells its release without the freeze's date."""
    return entry.version is not None or entry.built_at is not None


def freeze_date(catalog: Catalog, entries: Sequence[Entry]) -> str | None:
    """The earliest moment at which everything in the freeze existed."""
    days = [stamp(entry.built_at) for entry in entries if entry.built_at]
    for entry in entries:
        version = parse_version(entry.version) if entry.version else None
        if version and (found := _spellings(catalog, entry, version, known_since=0)):
            days.append(found[0].day[:19])
    return max(days, default="") or None


def _spellings(catalog: Catalog, entry: Entry, version: Version, known_since: float | None) -> list[Listed]:
    """The releases that a version may mean: itself, its plain release, or for a rough one any that it begins."""
    releases = catalog.releases(entry.name, known_since)
    same = [each for each in releases if each.version in (version, Version(version.public))]
    if entry.rough and not version.is_prerelease and (not same or len(version.release) < 3):
        size = len(version.release)
        longer = [
            each for each in releases if each.version.release[:size] == version.release and each.regular
        ]
        return sorted({*same, *longer}, key=lambda each: each.version)
    return same


class Pins:
    def __init__(self, catalog: Catalog, draft: Draft, date: str, *, exact: bool) -> None:
        self._catalog, self._draft, self._date, self._exact = catalog, draft, date, exact

    def place(self, entry: Entry, *, fixed: bool = False) -> None:
        choice = self._identify(entry)
        if isinstance(choice, str):
            self.give_up(entry, choice, fixed=fixed)
            return
        listed, kind, reason = choice
        wanted = entry.version
        offer = self._catalog.offer(listed)
        moved = isinstance(offer, Obstacle)
        if isinstance(offer, Obstacle):
            if fixed or self._exact or offer.source_only:
                self.give_up(entry, offer.reason, fixed=fixed)
                return
            alternative = next(self._catalog.alternatives(listed), None)
            if alternative is None:
                self.give_up(entry, f"{offer.reason}; no other release runs here", fixed=False)
                return
            wanted, kind, reason = wanted or listed.release.version, "moved", offer.reason
            listed, offer = alternative
        assert isinstance(offer, Package)
        if entry.origin == "archive" and kind is None:
            kind, reason = (
                "substituted",
                "the freeze names a file; the index's release of that version stands in",
            )
        self._draft.choices[entry.name] = Choice(
            offer, listed, wanted, frozenset(entry.extras), fixed, moved, kind, reason
        )

    def give_up(self, entry: Entry, reason: str, *, fixed: bool) -> None:
        if fixed:
            raise SetupError(
                f"{reason}. A version that you give never moves: choose another, or another Python"
            )
        if self._exact:
            raise SetupError(f"{reason}. Leave out --exact to let it move or be dropped")
        self._draft.drop(entry.name, entry.version, reason)

    def _identify(self, entry: Entry) -> _Meaning | str:
        """The release that is meant and how we know, or why there is none."""
        if entry.version is None:
            return self._infer(entry)
        version = parse_version(entry.version)
        if version is None:
            return f"{entry.name} {entry.version} is not a version that an index can have"
        if not entry.rough and (found := self._catalog.find(entry.name, version)):
            return found, None, ""
        found_all = _spellings(self._catalog, entry, version, known_since=well_after(self._date))
        found_all = found_all or _spellings(self._catalog, entry, version, known_since=None)
        if not found_all:
            return self._not_listed(entry)
        listed = ([each for each in found_all if each.day[:19] <= self._date] or found_all[:1])[-1]
        if version.local and listed.version != version:
            return listed, "substituted", f"no index of yours has the +{version.local} build"
        if len(found_all) > 1 or listed.version != version:
            return listed, "inferred", f"the newest {entry.version}.* on {self._date[:10]}"
        return listed, None, ""

    def _infer(self, entry: Entry) -> _Meaning | str:
        day = stamp(entry.built_at) if entry.built_at else self._date
        releases = self._catalog.releases(entry.name, well_after(day))
        earlier = [each for each in releases if each.day[:19] <= day]
        # The highest version, not the last upload, which may be a backport to an old series.
        finals = [each for each in earlier if not each.version.is_prerelease]
        best = [each for each in finals if not each.yanked] or finals or earlier
        if not best:
            return f"the index had no {entry.name} on {day[:10]}, when conda's was current"
        if not best[-1].day:
            return best[-1], "inferred", UNDATED
        basis = (
            "conda built it on" if entry.built_at else "its conda build path has no date; the freeze's own is"
        )
        return best[-1], "inferred", f"{basis} {day[:10]}"

    def _not_listed(self, entry: Entry) -> str:
        if not self._catalog.releases(entry.name):
            return f"{entry.name} is not on the index"
        hint = "; --allow-urls would fetch the freeze's URL" if (entry.url or "").startswith("http") else ""
        return f"the index has no {entry.name} {entry.version}{hint}"
