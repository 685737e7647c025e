"""Tells what must not go into a file that gets committed."""

import re
from collections.abc import Sequence
from pathlib import Path

from reprorun.runner.axes import shown_value
from reprorun.schedule.checks import SECRET_NAME, URL_PASSWORD

_PREFIXES = "gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abp]-|pypi-|AKIA|eyJ"
_TOKEN = r"\b(?:" + _PREFIXES + r")(?=[\w-]{0,40}\d)[\w-]{16}|PRIVATE KEY-----"
_SIGNED = r"(?i)\bbearer \S{8}|[?&](?:\w*token|sig|[\w-]*signature|\w*key)="
# Scripts in reports often log in to a local database with a made-up password.
_REMOTE_PASSWORD = r"://[^/\s@:]{1,99}:[^/\s@{$<]{1,999}@(?!localhost\b|127\.0\.0\.1\b)[\w-]+\."
_SECRET_OPTION = r"(?i)--?[\w-]*(?:token|secret|password|passwd|api[-_]?key)(?:=|$)"


def is_private(text: str) -> bool:
    """Whether it holds a credential, or a path in somebody's home."""
    home = str(Path.home()).rstrip("/")
    homes = rf"(?<![\w.])(?:/home/|/Users/{f'|{re.escape(home)}(?![^/])' if home else ''})"
    return any(re.search(pattern, text) for pattern in (URL_PASSWORD, _TOKEN, _SIGNED, homes))


def is_private_file(content: bytes, secrets: Sequence[str]) -> bool:
    """Whether it holds a token, a server's password, one of `secrets`, or a path in this user's home."""
    text, home = content.decode(errors="replace"), Path.home()
    own = [*secrets, *([f"{home}/"] if len(home.parts) > 2 else [])]
    return any(each in text for each in own) or bool(re.search(f"{_TOKEN}|{_REMOTE_PASSWORD}", text))


def is_private_variable(name: str, value: str) -> bool:
    named = shown_value(name, value) != value or re.search(r"(?i)_(KEY|AUTH|PASS|PAT)$", name)
    # MAX_TOKENS=8 and TOKENIZERS_PARALLELISM=false are settings.
    return bool(named or (SECRET_NAME.search(name) and len(value) > 8) or is_private(value))


def is_private_argument(word: str) -> bool:
    return is_private(word) or bool(re.match(_SECRET_OPTION, word))
