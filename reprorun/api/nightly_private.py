"""Tells what must not go into a file that gets committed."""

import re
from pathlib import Path

from reprorun.runner.axes import shown_value
from reprorun.schedule.checks import SECRET_NAME, URL_PASSWORD

_TOKEN = (
    r"\b(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abp]-|pypi-|AKIA|eyJ)[\w-]{16,}|PRIVATE KEY-----"
    r"|(?i:\bbearer \S{8}|[?&](?:\w*token|sig|[\w-]*signature|\w*key)=)"
)
_SECRET_OPTION = r"(?i)--?[\w-]*(?:token|secret|password|passwd|api[-_]?key)(?:=|$)"


def is_private(text: str) -> bool:
    """Whether it holds a credential, or a path in somebody's home."""
    home = str(Path.home()).rstrip("/")
    homes = rf"(?<![\w.])(?:/home/|/Users/{f'|{re.escape(home)}(?![^/])' if home else ''})"
    return bool(URL_PASSWORD.search(text) or re.search(_TOKEN, text) or re.search(homes, text))


def is_private_variable(name: str, value: str) -> bool:
    named = shown_value(name, value) != value or re.search(r"(?i)_(KEY|AUTH|PASS|PAT)$", name)
    # MAX_TOKENS=8 and TOKENIZERS_PARALLELISM=false are settings.
    return bool(named or (SECRET_NAME.search(name) and len(value) > 8) or is_private(value))


def is_private_argument(word: str) -> bool:
    return is_private(word) or bool(re.match(_SECRET_OPTION, word))
