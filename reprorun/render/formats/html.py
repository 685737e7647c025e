"""A page as one HTML file that loads nothing else."""

import re
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from reprorun.model.night import MARKS
from reprorun.render.page import Page, Span, Strip, web_link
from reprorun.render.text import plain

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
# Each mark has a place and height of its own, so a strip reads without colour: (class, top, height).
_BARS = {".": ("good", 11, 3), "x": ("bad", 0, 14), "~": ("warn", 6, 8), "?": ("dim", 0, 3)}
_NIGHT_WIDTH = 4


def _asset(name: str) -> str:
    return (files("reprorun.render") / "templates" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return b64encode(sha256(source.encode()).digest()).decode()


def _harmless(value: object) -> object:
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _href(span: Span) -> str | None:
    return span.link if span.link and re.fullmatch(r"#cell-\d+", span.link) else web_link(span)


def _png_address(png: bytes) -> str | None:
    return f"data:image/png;base64,{b64encode(png).decode()}" if png.startswith(_PNG_SIGNATURE) else None


def _bars(strip: Strip) -> list[tuple[str, int, str]]:
    """One dashed line for each kind of mark, where an element for each night would slow the browser."""
    marks = strip.marks.rjust(len(strip.days), "-")
    bars = []
    for mark, (tone, top, height) in _BARS.items():
        path = "".join(
            f"M{run.start() * _NIGHT_WIDTH} {top + height / 2:g}h{len(run[0]) * _NIGHT_WIDTH}"
            for run in re.finditer(re.escape(mark) + "+", marks)
        )
        if path:
            bars.append((tone, height, path))
    return bars


def _tally(strip: Strip) -> str:
    counts = (f"{name} {strip.marks.count(mark)}" for mark, name in MARKS.items() if mark in strip.marks)
    return f"{strip.days[0]} to {strip.days[-1]}: {', '.join(counts)}"


def lay_out(page: Page) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, finalize=_harmless, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "kind": lambda value: type(value).__name__,
        "href": _href,
        "png_address": _png_address,
        "bars": _bars,
        "tally": _tally,
        "digest": _digest,
    }
    legend = [(Strip(mark * 3, ()), MARKS[mark]) for mark in _BARS]
    html = environment.from_string(_asset("page.html")).render(
        page=page,
        style=Markup(_asset("page.css")),
        script=Markup(_asset("page.js")),
        legend=legend,
        night_width=_NIGHT_WIDTH,
    )
    return html.strip() + "\n"
