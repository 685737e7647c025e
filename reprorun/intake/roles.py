"""Whether some words speak of the side that works or the side that fails."""

import re
from collections.abc import Iterable
from typing import Literal

from reprorun.intake.page import command_of

Role = Literal["good", "bad"]

_GOOD = (
    r"works|worked|working|(?:(?<=do )|(?<=does )|(?<=did )|(?<=to )|(?<=t )|(?<=er )|(?<=[sh] )|(?<=\d )"
    r"|(?<=ll ))work"
    r"|pass(?:es|ed|ing)?|good|fine|ok|okay|succeed\w*|success\w*|green|healthy|correct(?:ly)?|as expected"
    r"|fix(?:es|ed)?|(?:re)?solve[sd]|helps|helped|unaffected|workaround|goes away|went away|disappear\w*"
    r"|gone"
    r"|(?:roll|revert)\w* back|revert\w*|downgrad\w+|\u2705|\u2714"
)
_BAD = (
    r"fail\w*|broke\w*|breaks?|breaking|crash\w*|segfault\w*|segmentation|bad|problem\w*|bug|buggy|\w*errors?"
    r"|errored|erroring|exception|traceback|raise[sd]?|raising|throws?|hangs?|hanging|regress\w*|affected"
    r"|wrong"
    r"|incorrect\w*|faulty|dies|red|same here|me too|(?:same|the|this) issue|happens?|occurs?|reproduc"
    r"(?:es|ed|ible)"
    r"|(?:(?<=t )|(?<=can ))reproduce|\u274c"
)
_CUE = re.compile(rf"(?<![a-z])(?:({_GOOD})|{_BAD})(?![a-z])")
_NEGATED = re.compile(
    r"(?:\bnot|n't|\bno|\bnon|\bnever|\bwithout|cannot|\bstop(?:s|ped)|nothing|neither|\b(?:doesn|don"
    r"|didn|isn|won|can)t|unable|\bfail\w* to)[ -](?:\w+ ){0,3}$"
)
_ELSEWHERE = re.compile(
    r"(?:unlike|than|compared (?:to|with)|instead of|as opposed to|diff\w* (?:from|against)) [^,:;]{0,80}"
    r"|should (?:\w+ ){0,2}\w+"
    r"|work(?:s|ing)? (?:around|dir\w*|tree|copy)|(?:'m|am|are|'re|been) working|successfully \w+"
    r"|https?://\S+|fine-tun"
    r"|bug (?:report|description)|(?:describe|description of) the \w+|reproducible example"
)
_BREAK = re.compile(
    r"[.;!?](?:\s|$)|,? \b(?:but|while|whereas|however|although|though|until|yet)\b|[()]|, (?:and "
    r"|then )?(?=(?:it |this |that |with |on |in |\d|works|fails|crashes|breaks))| and (?=(?:it |now )?"
    r"(?:works|fails|crashes|breaks|not)\b)"
)
_EARLIER = re.compile(
    r"\W*(?:\w+ ){0,3}(?:before|old|older|previous|previously|yesterday|baseline|last week)\b"
)
_LATER = re.compile(r"\W*(?:\w+ ){0,3}(?:after|new|newer|now|current|today|upgraded|updated)\b")


def opposite(role: Role) -> Role:
    return "bad" if role == "good" else "good"


def clauses(text: str) -> list[tuple[int, str]]:
    """The parts of a line that can each speak of another side, with their offsets."""
    starts = [0, *(found.end() for found in _BREAK.finditer(text))]
    return [(start, text[start:end]) for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]


def clause_role(clause: str) -> Role | None:
    text = _ELSEWHERE.sub(" ", clause[:400].lower().replace("\u2019", "'").replace("_", " "))
    role: Role | None = None
    for cue in _CUE.finditer(text):
        said: Role = "good" if cue[1] else "bad"
        negated = _NEGATED.search(text, max(cue.start() - 40, 0), cue.start())
        if cue[1] and cue[1].startswith(("fix", "solve", "resolve", "workaround")) and not negated:
            return "good"  # "fixes the crash"
        role = opposite(said) if negated else said
    return role


def line_role(line: str, *, first: bool = False) -> Role | None:
    """The role that a line's last telling clause gives, or its first."""
    if (command := command_of(line)) is not None:
        named = re.match(r"\s*\(([^)]*)\)", line)
        words = [
            named[1] if named else "",
            *re.findall(r"\S+\.(?:txt|ya?ml|lock)|\S+/bin/|-n \S+|#.*", command),
        ]
        return clause_role(" ".join(words))
    if line.startswith("# packages in environment"):
        return clause_role(re.split(r"[/\\]", line)[-1])
    parts = [clause for _, clause in clauses(line[:400])]
    role = next(filter(None, map(clause_role, parts if first else reversed(parts))), None)
    turns = (
        not first
        and len(parts) > 1
        and re.search(r"\b(?:but|whereas|while)$", parts[-2])
        and not clause_role(parts[-1])
    )
    # "It works here, but with these:"
    return (
        opposite(role)
        if role and turns and re.match(r" (?:not|with|on|in|after|using)\b", parts[-1])
        else role
    )


def nearest_role(lines: Iterable[str]) -> Role | None:
    return next(filter(None, map(line_role, lines)), None)


def role_by_time(lines: Iterable[str]) -> Role | None:
    """A weaker sign, for when no words say which side fails: the earlier side is the one that worked."""
    for line in lines:
        text = line.lower().replace("_", " ").replace("-", " ")
        if _EARLIER.match(text) or _LATER.match(text):
            return "bad" if _LATER.match(text) and not re.match(r"\W*before", text) else "good"
    return None
