"""The file names that a report gives to its blocks."""

import re

from reprorun.intake.modules import package_for
from reprorun.intake.vocabulary import POPULAR

_FILE = (
    r"(?:[\w.~-]{1,60}[/\\]){0,8}(?:[\w.-]{1,80}\.(?:py[ix]?|txt|in|ya?ml|toml|jsonl?|[ct]sv|ini|cfg|conf"
    r"|xml|html?|j2|jinja2?"
    r"|sql|proto|md|rst|lock|env|graphql|dat)|Pipfile|\.env)"
)
_FILE_NAME = re.compile(rf"(?<![\w./\\:-])(/?{_FILE})(?![\w/-]|\.\w)")
_FILE_COMMENT = re.compile(
    rf"(?i)\s*(?:#+|//|--|;)[\s=-]*(?:file(?:name)?: ?|contents? of |in |save as )?`?(/?{_FILE})`?:?[\s=#-]*"
)
_NAMING = re.compile(
    r"(?i)\b(?:save[ds]?|creat\w+|put|file|contents?|contain\w*|given|following|called|named|here|my|this"
    r"|in|with|and|script|is)\b"
)
_NOT_NAMING = re.compile(
    r"(?i)\b(?:output|traceback|error|prints?|gives|result|log|line \d+)\b|python3? |pytest |pip install"
)
_ENVIRONMENT_FILE = re.compile(
    r"(?i)requirements|constraints|freeze|environment|\.lock$|pylock|pyproject|pipfile|\.in$|(?:good|bad"
    r"|work|fail|brok|old|new|before|after|base|dev|pip|conda|env)[\w-]*\.(?:txt|ya?ml)$"
)
_QUOTING = re.compile(
    r"(?i)\b(?:bug|problem|issue|culprit|caused|source|lines?|we have|look\w*|see|fix|patch)\b"
)


def safe_name(name: str) -> str:
    """A name that stays inside the script's folder."""
    parts = [part for part in name.replace("\\", "/").split("/") if part != "."]
    return parts[-1] if {"", "..", "~"} & set(parts) else "/".join(parts)


def labelled_name(line: str) -> str:
    names = _FILE_NAME.findall(line)
    if not names:
        return ""
    rest = line.replace(names[-1], "")
    is_label = len(re.findall(r"[A-Za-z]+", rest)) <= 2
    ends_with_name = not re.search(r"[A-Za-z]", line.rpartition(names[-1])[2])
    if _NOT_NAMING.search(rest) and not re.search(r"(?i)\bsave|\bcreate", rest):
        return ""
    is_named = is_label or (_NAMING.search(rest) and (len(set(names)) == 1 or ends_with_name))
    return safe_name(names[-1]) if is_named else ""


def name_in(text: str) -> str:
    named = _FILE_NAME.search(text)
    return safe_name(named[1]) if named else ""


def commented_name(line: str) -> str:
    """The name in a comment that holds nothing else."""
    named = _FILE_COMMENT.fullmatch(line) if len(line) < 200 else None
    return safe_name(named[1]) if named else ""


def is_environment_file(name: str) -> bool:
    return not name.endswith(".py") and bool(_ENVIRONMENT_FILE.search(name))


def is_library_source(name: str, label: str) -> bool:
    """Whether the block quotes a package's own code, which must not take that package's place."""
    top, slash, _ = name.partition("/")
    return bool(
        slash
        and name.endswith(".py")
        and (package_for(top) in POPULAR or _QUOTING.search(label.replace(name, "")))
    )
