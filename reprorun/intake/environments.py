"""A report's listings, gathered into environments and labelled good or bad."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from reprorun.errors import InputError
from reprorun.intake.compare import same_release
from reprorun.intake.listing import Listing, Trust, partial
from reprorun.intake.locations import with_unstamped_builds
from reprorun.intake.mentions import Mention
from reprorun.intake.page import Page, command_of
from reprorun.intake.platforms import PythonHint, best_python
from reprorun.intake.roles import Role, clauses, line_role, nearest_role, opposite, role_by_time
from reprorun.intake.symptoms import last_line_of_traceback
from reprorun.model.report import Entry, Freeze

_INSTALLS = (Trust.COMMAND, Trust.LOG)
_POINTS_BACK = re.compile(r"(?i)\babove\b|^\W*(?:(?:with )?(?:that|those)\b|which\b)|^\^")
_MOST_ENVIRONMENTS = 100
_WHOLE_FREEZE = 15  # entries, from which a passing remark in prose adds nothing
_GOES_ON = re.compile(r"(?:it|this|that|the|I|everything|all|there|is|then|works|fails|crashes|and)\b")


@dataclass
class _Group:
    """Listings that describe one environment."""

    role: Role | None
    listings: list[Listing] = field(default_factory=list)
    versions: dict[str, tuple[str, Trust]] = field(default_factory=dict)
    hints: list[PythonHint] = field(default_factory=list)

    def add(self, listing: Listing) -> None:
        self.listings.append(listing)
        self.versions |= {
            entry.name: (entry.version, listing.trust) for entry in listing.freeze.entries if entry.version
        }

    def differs(self, listing: Listing) -> list[Trust]:
        """The trust in each of its own versions that the listing contradicts."""
        pairs = ((self.versions.get(entry.name), entry.version) for entry in listing.freeze.entries)
        return [own[1] for own, version in pairs if own and version and not _agree(own[0], version)]

    def shares(self, listing: Listing) -> bool:
        return any(entry.name in self.versions for entry in listing.freeze.entries)


def gather(
    page: Page, listings: Sequence[Listing], mentions: Sequence[Mention], hints: Sequence[PythonHint]
) -> tuple[Freeze, ...]:
    """The report's environments, the failing one first."""
    groups = _group(page, listings)
    _settle_roles(page, groups)
    if len(groups) > 1:
        _share_out(page, groups, hints)
    groups = _with_mentions(
        sorted(groups, key=lambda group: ("bad", None, "good").index(group.role)), mentions
    )
    freezes = _completed(groups)
    usable = [hint for hint in hints if hint.role != "good"]
    of_others = {hint for group in groups[1:] for hint in group.hints}
    general = best_python(
        groups[0].hints or [hint for hint in usable if hint not in of_others] or usable, freezes[0].python
    )
    working = [hint for hint in hints if hint.role == "good"]
    pythons = [general] + [
        best_python(group.hints or (working if group.role == "good" else []), freeze.python) or general
        for group, freeze in zip(groups[1:], freezes[1:], strict=True)
    ]
    return tuple(
        _labelled(
            [
                replace(freeze, python=python)
                for freeze, python in zip(freezes, pythons, strict=True)
                if freeze.entries or freeze.unread
            ]
        )
    )


def _agree(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    return short == long or long.startswith((f"{short}.", f"{short}+")) or same_release(first, second)


def _group(page: Page, listings: Sequence[Listing]) -> list[_Group]:
    groups: list[_Group] = []
    last: _Group | None = None
    floor = 0
    for listing in listings:
        if not (last and _continues_log(page, last.listings[-1], listing)):
            last = _group_for(page, listing, groups, floor)
        last.add(listing)
        floor = max(floor, listing.end)
    return groups


def _lead_in_role(page: Page, listing: Listing, floor: int) -> Role | None:
    lines = page.before(listing.start, 5, floor)
    block = page.block_at(listing.start)
    if listing.trust == Trust.LOG or (
        listing.trust == Trust.COMMAND and (block.fenced or command_of(page.lines[listing.start]))
    ):
        # A log's own errors and test results label nothing: only comments and the words above it do.
        lines = [line for line in lines if line.startswith("# ") or (not block.fenced and _is_caption(line))]
    elif floor:
        lines = [line for line in lines if not last_line_of_traceback(line)]
    if block.fenced and block.start >= floor:
        lines += page.before(block.start, 2, floor)
    own = page.lines[listing.start]
    if listing.trust != Trust.LOG and (listing.end == listing.start + 1 or ": " in own[:60]):
        lines.insert(0, re.sub(r"\S+(?:==| @ )\S+", "", own[:400]))
    return nearest_role(line for line in lines if not (floor and re.search(r"(?i)\babove\b[^.]*\.?$", line)))


def _outcome(page: Page, start: int, end: int) -> Role | None:
    """How a script fared that was run in these lines, if one was."""
    lines = page.lines[start : min(end, start + 60)]
    if not any(
        "py" in line and re.match(r"python\S* (?!-V|--version|-m pip)|pytest", command_of(line) or "")
        for line in lines[:20]
    ):
        return None
    return (
        "bad"
        if any(re.search(r"Traceback|\wError\b|Segmentation|\d failed", line[:200]) for line in lines)
        else "good"
    )


def _fits(group: _Group, listing: Listing, role: Role | None, strictly: bool) -> bool:
    """Strictly, a listing joins only what it agrees with. Else a weaker source may lose, or an install win."""
    if role and group.role and role != group.role:
        is_whole = listing.freeze.kind == "record" and group.listings[0].freeze.kind == "record"
        if listing.role or (
            group.shares(listing)
            and (is_whole or group.differs(listing) or listing.trust == group.listings[0].trust)
        ):
            return False
    differing = group.differs(listing)
    if strictly or not differing:
        return not differing
    if listing.role or ((role == "good") != (group.role == "good") and role):
        return False
    if listing.trust in _INSTALLS or all(trust in _INSTALLS for trust in differing):
        return True
    near = listing.start - group.listings[-1].end < 3
    return all(
        trust != listing.trust and (near or min(trust, listing.trust) < Trust.CONDA) for trust in differing
    )


def _settle_roles(page: Page, groups: list[_Group]) -> None:
    if len(groups) < 2:
        return
    if not any(listing.role for group in groups for listing in group.listings):
        _use_words_below(page, groups)
    if len(groups) == 2 and {groups[0].role, groups[1].role} != {"good", "bad"}:
        _settle_pair(page, groups)


def _settle_pair(page: Page, groups: list[_Group]) -> None:
    leads = [page.before(group.listings[0].start, 3) for group in groups]
    by_time = [role_by_time(lines[:2]) for lines in leads]
    roles = [group.role for group in groups]
    alike = re.search(r"(?i)\b(?:also|too|same|still|both|either|another)\b", " ".join(leads[1]))
    posts = {page.post_at(group.listings[0].start) for group in groups}
    if set(by_time) == {"good", "bad"} and not alike and "good" not in roles:
        roles = by_time
    elif roles.count(None) == 1 and ("good" in roles or (not alike and len(posts) == 1)):
        known: Role = "good" if "good" in roles else "bad"
        roles = [role or opposite(known) for role in roles]
    elif roles == [None, None] and by_time.count(None) == 1:
        known = "good" if "good" in by_time else "bad"
        roles = [role or opposite(known) for role in by_time]
    for group, role in zip(groups, roles, strict=True):
        group.role = role


def _share_out(page: Page, groups: list[_Group], hints: Sequence[PythonHint]) -> None:
    """Gives each group the signs of a Python in its own lines and its lead-in."""
    starts, floor = [], 0
    for group in groups:
        start = group.listings[0].start
        block = page.block_at(start)
        starts.append(min(start, max(floor, (block.start if block.fenced else start - 16) - 5)))
        floor = group.listings[-1].end
    for group, start, end in zip(groups, starts, [*starts[1:], floor + 6], strict=True):
        group.hints = [
            hint for hint in hints if start <= hint.index < end and hint.role in (None, group.role)
        ]


def _with_mentions(groups: list[_Group], mentions: Sequence[Mention]) -> list[_Group]:
    """Typed versions fill gaps. One that is said to work makes a good side, if the report lists none."""
    ranked = sorted(mentions, key=lambda mention: (mention.role != "bad", -mention.trust, mention.index))
    if not groups or (
        groups[0].role == "good"
        and any(mention.role == "bad" and groups[0].differs(_alone(mention)) for mention in ranked)
    ):
        groups = [_Group(None), *groups]
    main = groups[0]
    is_whole = any(
        listing.freeze.kind == "record" and len(listing.freeze.entries) >= _WHOLE_FREEZE
        for listing in main.listings
    )
    for mention in ranked:
        if (
            mention.role != "good"
            and mention.entry.name not in main.versions
            and not (is_whole and mention.trust == Trust.PROSE)
        ):
            main.add(_alone(mention))
    working = {mention.entry.name: mention for mention in reversed(ranked) if mention.role == "good"}
    if len(groups) == 1 and any(main.differs(_alone(mention)) for mention in working.values()):
        groups.append(_Group("good"))
        for mention in working.values():
            groups[1].add(_alone(mention))
    if len(groups) > 1 and main.role is None and all(group.role == "good" for group in groups[1:]):
        main.role = "bad"
    return groups


def _alone(mention: Mention) -> Listing:
    return partial([mention.entry], min(mention.trust, Trust.TYPED), mention.index, mention.index + 1)


def _completed(groups: list[_Group]) -> list[Freeze]:
    """A side that only names what changed has the rest of the other side."""
    freezes = [_merged(group.listings, group.role) for group in groups]
    if len(groups) != 2:
        return freezes
    for place, group in enumerate(groups):
        other = freezes[1 - place]
        is_change = all(
            listing.role
            or listing.trust <= Trust.COMMAND
            or listing.trust == Trust.LOG
            or len(listing.freeze.entries) * 3 <= len(other.entries)
            for listing in group.listings
        )
        if is_change and len(freezes[place].entries) <= len(other.entries) + 1:
            base = Listing(replace(other, unread=(), python=None), Trust.PROSE, -1, -1)
            freezes[place] = _merged([base, *group.listings], group.role)
    return freezes


def _merged(listings: Sequence[Listing], role: Role | None) -> Freeze:
    entries: dict[str, list[Entry]] = {}
    trusted: dict[str, Trust] = {}
    has_record = any(listing.freeze.kind == "record" for listing in listings)
    for listing in listings:
        for name in listing.removed:
            entries.pop(name, None)
        for name, same in _by_name(listing.freeze.entries).items():
            is_wish = listing.trust == Trust.COMMAND and not (same[0].version or same[0].url)
            if (name not in entries and not (is_wish and has_record and len(entries) >= _WHOLE_FREEZE)) or (
                name in entries and _replaces(same[0], listing.trust, entries[name][0], trusted[name])
            ):
                entries[name], trusted[name] = same, listing.trust
    freezes = [listing.freeze for listing in sorted(listings, key=lambda listing: -listing.trust)]
    kinds = {freeze.kind for freeze in freezes}
    return Freeze(
        with_unstamped_builds([entry for same in entries.values() for entry in same]),
        kind="record" if "record" in kinds else "partial" if "partial" in kinds or not kinds else "request",
        role=role,
        python=next((freeze.python for freeze in freezes if freeze.python), None),
        indexes=tuple(dict.fromkeys(url for freeze in freezes for url in freeze.indexes)),
        find_links=tuple(dict.fromkeys(url for freeze in freezes for url in freeze.find_links)),
        unread=tuple(line for listing in listings for line in listing.freeze.unread),
    )


def _replaces(new: Entry, trust: Trust, old: Entry, old_trust: Trust) -> bool:
    if bool(new.version) != bool(old.version):
        return bool(new.version) and not (old.url and trust <= Trust.TYPED)
    if trust in _INSTALLS and old_trust in _INSTALLS:
        return (
            trust == Trust.LOG
            or old_trust == Trust.COMMAND
            or not _agree(new.version or "", old.version or "")
        )
    return trust > old_trust or old_trust == Trust.PROSE


def _by_name(entries: Collection[Entry]) -> dict[str, list[Entry]]:
    named: dict[str, list[Entry]] = {}
    for entry in entries:
        named.setdefault(entry.name, []).append(entry)
    return named


def _labelled(freezes: list[Freeze]) -> Iterator[Freeze]:
    if len(freezes) == 1:
        yield replace(freezes[0], role=None)
        return
    for place, freeze in enumerate(freezes):
        number = sum(other.role == freeze.role for other in freezes[: place + 1])
        label = (
            (freeze.role if number == 1 else f"{freeze.role}-{number}") if freeze.role else f"env-{number}"
        )
        yield replace(freeze, label=label)


def _is_caption(line: str) -> bool:
    return (len(line) < 80 and line.rstrip("*").endswith(":") and "Traceback" not in line) or (
        line.startswith("##") and "##[" not in line
    )


def _use_words_below(page: Page, groups: list[_Group]) -> None:
    """For "[listing] works, but [listing] crashes", and for "The above works"."""
    below = ["".join(page.after(group.listings[-1].end, 1)) for group in groups]
    roles = [line_role(line, first=True) for line in below]
    is_caption = below[0].endswith(":") and len(clauses(below[0])) < 2
    follows = (
        set(roles) == {"good", "bad"}
        and not is_caption
        and (groups[0].role in (None, groups[1].role) or _GOES_ON.match(below[0]))
    )
    for group, line, role in zip(groups, below, roles, strict=True):
        points_back = _POINTS_BACK.search(clauses(line)[0][1]) and not (
            line.endswith(":") and len(clauses(line)) < 2
        )
        if role and (follows or points_back or (group is groups[-1] and not group.role)):
            group.role = role


def _continues_log(page: Page, earlier: Listing, listing: Listing) -> bool:
    if not earlier.trust == listing.trust == Trust.LOG or page.block_at(earlier.start) != page.block_at(
        listing.start
    ):
        return False
    between = page.lines[max(earlier.end, listing.start - 8) : listing.start]
    return not any(line.startswith(("#", "$", "<")) or line.endswith((":", "*")) for line in between)


def _group_for(page: Page, listing: Listing, groups: list[_Group], floor: int) -> _Group:
    """The group that the listing belongs to, which is added to `groups` when it is new."""
    role = listing.role or _lead_in_role(page, listing, floor)
    if groups and listing.trust in _INSTALLS and _outcome(page, floor, listing.start) == "bad":
        groups[-1].role = groups[-1].role or "bad"
        if (
            not role
            and groups[-1].differs(listing)
            and _outcome(page, listing.end, len(page.lines)) == "good"
        ):
            role = "good"
    fitting = (
        group
        for strictly in (True, False)
        for group in reversed(groups)
        if _fits(group, listing, role, strictly)
    )
    group = next(fitting, None)
    if group is None:
        if len(groups) == _MOST_ENVIRONMENTS:
            raise InputError(
                f"the report lists over {_MOST_ENVIRONMENTS} environments: cut it to those that matter"
            )
        groups.append(group := _Group(role))
    group.role = listing.role or group.role or (role if role == "bad" and group.shares(listing) else None)
    return group
