"""A report's listings, gathered into environments and labelled good or bad."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reprorun.intake.compare import by_name
from reprorun.intake.listings.grouping import INSTALLS, Group, agree, group_listings
from reprorun.intake.listings.listing import Listing, Trust, partial
from reprorun.intake.listings.mentions import Mention
from reprorun.intake.locations import with_unstamped_builds
from reprorun.intake.page import Page
from reprorun.intake.platforms import PythonHint, best_python
from reprorun.intake.roles import Role, nearest_role
from reprorun.model.report import Entry, Freeze

_WHOLE_FREEZE = 15  # entries, from which a passing remark in prose adds nothing


def gather(
    page: Page, listings: Sequence[Listing], mentions: Sequence[Mention], hints: Sequence[PythonHint]
) -> tuple[tuple[Freeze, ...], set[int]]:
    """The report's environments, the failing one first, and the lines that describe a working one."""
    advice = {listing.start: listing for listing in listings if _is_advice(page, listing)}
    groups = group_listings(
        page, [listing for listing in listings if advice.get(listing.start) is not listing]
    )
    if len(groups) > 1:
        _share_out(page, groups, hints)
    groups.sort(
        key=lambda group: (group.role == "good", page.post_at(group.listings[0].start), not group.role)
    )
    ranked = sorted(
        mentions, key=lambda said: (page.post_at(said.index), said.role != "bad", -said.trust, said.index)
    )
    ranked += [
        Mention(entry, Trust.PROSE, start) for start, said in advice.items() for entry in said.freeze.entries
    ]
    groups = _with_mentions(groups, ranked)
    freezes = _completed(page, groups)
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
    freezes = [replace(freeze, python=python) for freeze, python in zip(freezes, pythons, strict=True)]
    good_lines = {index for group in groups[1:] if group.role == "good" for index in group.lines}
    return tuple(_labelled([freeze for freeze in freezes if freeze.entries or freeze.unread])), good_lines


def _share_out(page: Page, groups: list[Group], hints: Sequence[PythonHint]) -> None:
    """Gives each group the signs of a Python in its own lines and its lead-in."""
    starts, floor = [], 0
    for group in groups:
        start = group.listings[0].start
        block = page.block_at(start)
        starts.append(min(start, max(floor, (block.start if block.fenced else start - 16) - 5)))
        floor = group.listings[-1].end
    for group, start, end in zip(groups, starts, [*starts[1:], floor + 6], strict=True):
        group.lines = range(start, end)
        group.hints = [
            hint for hint in hints if hint.index in group.lines and hint.role in (None, group.role)
        ]


def _with_mentions(groups: list[Group], ranked: Sequence[Mention]) -> list[Group]:
    """Typed versions fill gaps. One that is said to work makes a good side, if the report lists none."""
    if not groups or (
        groups[0].role == "good"
        and any(mention.role == "bad" and groups[0].differs(_alone(mention)) for mention in ranked)
    ):
        groups = [Group(None), *groups]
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
        groups.append(Group("good"))
        for mention in working.values():
            groups[1].add(_alone(mention))
    if len(groups) > 1 and main.role is None and all(group.role == "good" for group in groups[1:]):
        main.role = "bad"
    return groups


def _alone(mention: Mention) -> Listing:
    return partial([mention.entry], min(mention.trust, Trust.TYPED), mention.index, mention.index + 1)


def _completed(page: Page, groups: list[Group]) -> list[Freeze]:
    """A side that only names what changed has the rest of the other side."""
    freezes = [_merged(group.listings, group.role) for group in groups]
    for place, group in enumerate(groups if len(groups) == 2 else ()):
        other = freezes[1 - place]
        if _names_only_changes(page, group, groups[1 - place]):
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
        for name, same in by_name(listing.freeze).items():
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
    if trust in INSTALLS and old_trust in INSTALLS:
        return (
            trust == Trust.LOG
            or old_trust == Trust.COMMAND
            or not agree(new.version or "", old.version or "")
        )
    return trust > old_trust or old_trust == Trust.PROSE or trust == Trust.LOG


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


def _names_only_changes(page: Page, group: Group, other: Group) -> bool:
    if not group.listings or not other.listings:
        return False
    if all(listing.role for listing in group.listings):
        return True
    first, others_first = group.listings[0].start, other.listings[0].start
    in_one_session = others_first < first and page.block_at(others_first) == page.block_at(first)
    is_typed = all(
        listing.trust <= Trust.COMMAND or (listing.trust == Trust.LOG and in_one_session)
        for listing in group.listings
    )
    own, others = len(group.versions), len(other.versions)
    return own < others and (is_typed or (own <= 2 and others >= _WHOLE_FREEZE))


def _is_advice(page: Page, listing: Listing) -> bool:
    """What someone is told to install is not what they had."""
    if listing.trust != Trust.COMMAND:
        return False
    words = [page.lines[listing.start][:400], *page.before(listing.start, 1)]
    is_asked = any(re.search(r"(?i)\b(?:please|try|could you|can you)\b", line) for line in words)
    return (is_asked or page.post_at(listing.start) > 0) and nearest_role(words) is None
