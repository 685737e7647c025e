"""Reads JSON that went through an issue comment, a chat or an editor."""

import json
import re
from collections.abc import Iterator

from reprorun.errors import InputError

START = re.compile(r'\{\s*+(?:["\u201c]|\}\s*+\Z)|\[\s*+\{')
STRING = r'"(?P<body>(?:[^"\\]|\\.?)*+)(?:"|\Z)'
# Markdown also takes the backslash off an inner quote. A string then ends where JSON plausibly goes on.
LOOSE_STRING = r'"(?P<body>.*?)(?:"(?=\s*+(?::\s*+[-"\[{\dtfn]|,\s*+"|,?\s*+[\]}]\s*+(?:[,\]}]|`|\Z)))|\Z)'
OUTSIDE_STRINGS = r"|,(?=\s*+[\]}])|[^\S \n]"
ESCAPE = re.compile(r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})')
DRIVE = re.compile(r"\b[A-Z]:\\[a-z]")
BARE = re.compile(r'(\\"(?!\Z)|\\u[0-9a-fA-F]{4})|\\"|[\\"]')


def read_json(text: str) -> object:
    """The first JSON object or list of objects in the text, whatever stands around it."""
    text = text.replace("\xa0", " ")  # what a web page makes of a space
    start = START.search(text)
    if not start:
        raise InputError("This is not Dr. CI's JSON: it holds no JSON object.")
    errors = []
    for attempt in _repairs(text[start.start() :]):
        try:
            return json.JSONDecoder(strict=False).raw_decode(attempt)[0]
        except json.JSONDecodeError as error:
            errors.append(error)
        except (RecursionError, ValueError):
            raise InputError("This is not Dr. CI's JSON: a value is too deep or too long to read.") from None
    worst = max(errors, key=lambda error: error.pos)
    line = text.count("\n", 0, start.start()) + worst.lineno
    near = worst.doc[max(0, worst.pos - 30) : worst.pos + 10]
    raise InputError(f"The JSON is cut off or damaged on line {line}, near {near!a}. Copy it again, whole.")


def _repairs(text: str) -> Iterator[str]:
    yield text
    if text.lstrip("[{ \t\r\n").startswith("\u201c"):
        text = text.replace("\u201c", '"').replace("\u201d", '"')
    for string in (STRING, LOOSE_STRING):
        yield re.sub(string + OUTSIDE_STRINGS, _repair_token, text, flags=re.DOTALL)


def _repair_token(match: re.Match[str]) -> str:
    body = match["body"]
    if body is None:
        return " "
    unescaped = ESCAPE.sub("", body)
    if "\\" in unescaped or '"' in unescaped or DRIVE.search(body):
        # This string's backslashes were halved, so its \n and \r are two characters too.
        body = BARE.sub(lambda bare: bare[1] or json.dumps(bare[0][-1])[1:-1], body)
    return f'"{body}"'
