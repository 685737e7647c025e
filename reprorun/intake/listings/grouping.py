"""Which listings describe one environment, and which environment is the good one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from reprorun.errors import InputError
from reprorun.intake.compare import same_release
from reprorun.intake.listings.listing import Listing, Trust
from reprorun.intake.page import Page, command_of
from reprorun.intake.platforms import PythonHint
from reprorun.intake.roles import Role, clauses, line_role, nearest_role, opposite, role_by_time
from reprorun.intake.symptoms import last_line_of_traceback

INSTALLS = (Trust.COMMAND, Trust.LOG)
_POINTS_BACK = re.compile(r"(?i)\babove\b|^\W*(?:(?:with )?(?:that|those)\b|which\b)|^\^")
_GOES_ON = re.compile(r"(?:it|this|that|the|I|everything|all|there|is|then|works|fails|crashes|and)\b")
_MOST_ENVIRONMENTS = 100


@dataclass
class Group:
    """Listings that describe one environment."""

    role: Role | None
    listings: list[Listing] = field(default_factory=list)
    versions: dict[str, tuple[str, Trust]] = field(default_factory=dict)
    lines: range = range(0)  # its listings with their lead-in, when the report has several groups
    hints: list[PythonHint] = field(default_factory=list)

    def add(self, listing: Listing) -> None:
        self.listings.append(listing)
        if listing.freeze.python:
            self.versions["python"] = listing.freeze.python, listing.trust
        self.versions |= {
            entry.name: (entry.version, listing.trust) for entry in listing.freeze.entries if entry.version
        }

    def differs(self, listing: Listing) -> list[Trust]:
        """The trust in each of its own versions that the listing contradicts."""
        pairs = [(self.versions.get(entry.name), entry.version) for entry in listing.freeze.entries]
        pairs.append((self.versions.get("python"), listing.freeze.python))
        return [own[1] for own, version in pairs if own and version and not agree(own[0], version)]

    def shares(self, listing: Listing) -> bool:
        return any(entry.name in self.versions for entry in listing.freeze.entries)


def group_listings(page: Page, listings: Sequence[Listing]) -> list[Group]:
    groups: list[Group] = []
    last: Group | None = None
    floor = 0
    for listing in listings:
        if not (last and _continues_log(page, last.listings[-1], listing)):
            last = _group_for(page, listing, groups, floor)
        last.add(listing)
        floor = max(floor, listing.end)
    _settle_roles(page, groups)
    return groups


def _group_for(page: Page, listing: Listing, groups: list[Group], floor: int) -> Group:
    """The group that the listing belongs to, which is added to `groups` when it is new."""
    role = listing.role or _lead_in_role(page, listing, floor)
    if groups and listing.trust in INSTALLS and _outcome(page, floor, listing.start) == "bad":
        groups[-1].role = groups[-1].role or "bad"
        if (
            not role
            and groups[-1].differs(listing)
            and _outcome(page, listing.end, len(page.lines)) == "good"
        ):
            role = "good"
    # Two freezes may differ only in which packages they hold, so the words alone can set one apart.
    is_apart = listing.freeze.kind == "record" and (
        role == "good" or role_by_time(page.before(listing.start, 2, floor))
    )
    open_groups = [group for group in groups if not (is_apart and _is_rival(group.listings[0], listing))]
    fitting = (
        group
        for strictly in (True, False)
        for group in reversed(open_groups)
        if _fits(group, listing, role, strictly)
    )
    group = next(fitting, None)
    if group is None:
        if len(groups) == _MOST_ENVIRONMENTS:
            raise InputError(
                f"the report lists over {_MOST_ENVIRONMENTS} environments: cut it to those that matter"
            )
        groups.append(group := Group(role))
    group.role = listing.role or group.role or (role if role == "bad" and group.shares(listing) else None)
    return group


def _continues_log(page: Page, earlier: Listing, listing: Listing) -> bool:
    if not earlier.trust == listing.trust == Trust.LOG or page.block_at(earlier.start) != page.block_at(
        listing.start
    ):
        return False
    between = page.lines[max(earlier.end, listing.start - 8) : listing.start]
    return not any(line.startswith(("#", "$", "<")) or line.endswith((":", "*")) for line in between)


def _fits(group: Group, listing: Listing, role: Role | None, strictly: bool) -> bool:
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
    if listing.trust in INSTALLS or all(trust in INSTALLS for trust in differing):
        return True
    near = listing.start - group.listings[-1].end < 3
    return all(
        trust != listing.trust and (near or min(trust, listing.trust) < Trust.CONDA) for trust in differing
    )


def agree(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    return short == long or long.startswith((f"{short}.", f"{short}+")) or same_release(first, second)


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


def _is_caption(line: str) -> bool:
    return (len(line) < 80 and line.rstrip("*").endswith(":") and "Traceback" not in line) or (
        line.startswith("##") and "##[" not in line
    )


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


def _settle_roles(page: Page, groups: list[Group]) -> None:
    if len(groups) < 2:
        return
    if not any(listing.role for group in groups for listing in group.listings):
        _use_words_below(page, groups)
    if len(groups) == 2 and {groups[0].role, groups[1].role} != {"good", "bad"}:
        _settle_pair(page, groups)


def _use_words_below(page: Page, groups: list[Group]) -> None:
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


def _settle_pair(page: Page, groups: list[Group]) -> None:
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


def _is_rival(first: Listing, second: Listing) -> bool:
    names = [{entry.name for entry in listing.freeze.entries} for listing in (first, second)]
    return first.freeze.kind == "record" and first.trust == second.trust and bool(names[0] & names[1])
