"""The exceptions, warnings and crashes that a report shows."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from reprorun.intake.page import Page
from reprorun.model.report import Symptom

_CLASS = r"(?:[A-Za-z_][\w<>]*\.)*+([A-Za-z_]\w*+)"
_EXCEPTION = re.compile(
    rf"\n(?! {{4}}\| )[ \t|]*+(?:>>> )?(?:E +|\[rank\d+\]: )?(?=[\w.<>]*?(?:Error|Exception(?:Group)?"
    rf"|Warning|Interrupt|Exit|NotFound"
    rf"|Iteration)\b){_CLASS}(?:: ?([^\n]*)|[ \t]*(?=\n))"
)
_TRACEBACK = re.compile(r"Traceback \(most recent call last\):?")
_LAST_LINE = re.compile(rf"{_CLASS}(?:: ?(.*))?")
_IPYTHON_FRAME = re.compile(r"(?:Cell|File|Input) |<ipython|-+> |[~/]|[A-Z]:\\|\.\.\.|\[\.\.\.")
_WARNING = re.compile(r"Warning: (?<=\wWarning: )([^\n]*)")
_ASSERTION = re.compile(r"\nE +(assert [^\n]*)")
_IN_PROSE = re.compile(r"(Error|Warning)\b(?:: ([^`\n]+)`)?")
_CRASHES = {
    "segfault": (
        "segmentation fault",
        "segfault",
        "sigsegv",
        "code 139",
        "status 139",
        "code -11",
        "access violation",
        "0xc0000005",
    ),
    "abort": (
        "aborted (core dumped)",
        "sigabrt",
        "fatal python error: aborted",
        "abort trap",
        "zsh: abort",
        "code 134",
        "status 134",
        "\naborted\n",
    ),
}
_SLIPS = ("NameError", "SyntaxError", "IndentationError", "KeyboardInterrupt")
_MOST = 50
_DENIED = re.compile(r"(?:\bno|\bnot|n't|without|never|instead of|rather than) (?:\w+ ){0,2}$")
_COMMENT = re.compile(
    r"#[\W]{0,9}(?:(?:[Rr]aises|[Tt]hrows|[Ff]ails with):? )?(?:\w+\.)*+([A-Z]\w*Error)(?:: (.*)|\W*)$"
)


def read_symptoms(page: Page) -> tuple[Symptom, ...]:
    warnings = dict(_warnings(page))
    shown = warnings | {
        index: symptom
        for index, symptom in _exceptions(page)
        if index - 1 not in warnings or symptom.name != "Exception"
    }
    symptoms = [shown[index] for index in sorted(shown)]
    if not any(symptom.kind == "exception" for symptom in symptoms):
        names = {symptom.name for symptom in symptoms}
        symptoms += [
            symptom
            for symptom in chain(_in_comments(page), _named_in_prose(page))
            if symptom.name not in names
        ][:1]
    return tuple(dict.fromkeys([*symptoms[:_MOST], *_crashes(page)]))


def last_line_of_traceback(line: str) -> str | None:
    """The class that the line names, when it reads like the end of a traceback."""
    found = _EXCEPTION.match(f"\n{line}\n")
    return found[1] if found else None


def _warnings(page: Page) -> Iterator[tuple[int, Symptom]]:
    for index, found in page.find(_WARNING):
        head = page.lines[index][: page.column(index, found.start())][-300:]
        if named := re.search(r":\d+: (\w+)$", head):
            yield index, Symptom("warning", f"{named[1]}Warning", found[1].strip())


def _exceptions(page: Page) -> Iterator[tuple[int, Symptom]]:
    ends = {
        index: (found[1], found[2])
        for index, found in page.find(_EXCEPTION)
        if found[1] not in ("Error", "Warning", "Exit")
    }
    ends = {
        index: end
        for index, end in ends.items()
        if end[1] is not None or page.lines[index - 1].startswith(" ")
    }
    raised = dict(_traceback_ends(page))
    for index, found in page.find(_ASSERTION):
        ends.setdefault(index, ("AssertionError", found[1]))
    for index, (name, message) in (ends | raised).items():
        following = page.after(index + 1, 3)
        if any(line.startswith(("During handling", "The above exception")) for line in following[:2]):
            continue
        if name in _SLIPS and following and re.match(r">>> \S|In \[\d+\]: \S", following[0]):
            continue
        is_warning = (
            name.endswith("Warning") and index not in raised and not page.lines[index].startswith("E ")
        )
        yield index, Symptom("warning" if is_warning else "exception", name, (message or "").strip())


def _traceback_ends(page: Page) -> Iterator[tuple[int, tuple[str, str | None]]]:
    """The first line under a traceback that is no frame names the exception, whatever its class is called."""
    done = 0
    for start, _ in page.find(_TRACEBACK):
        if start < done:
            continue
        margin = len(page.lines[start]) - len(page.lines[start].lstrip())
        for done in range(start + 1, page.block_at(start).end):
            line = page.lines[done][margin:]
            if line[:1].strip() and not _IPYTHON_FRAME.match(line):
                found = _LAST_LINE.fullmatch(line.rstrip())
                if (
                    found
                    and done > start + 1
                    and (found[1][0].isupper() or "." in line.partition(":")[0])
                    and (found[2] or page.lines[done - 1].startswith(" "))
                ):
                    yield done, (found[1], found[2])
                break


def _named_in_prose(page: Page) -> Iterator[Symptom]:
    for index, found in islice(page.find(_IN_PROSE), _MOST):
        line, column = page.lines[index], page.column(index, found.start())
        head = re.search(r"(?<![\w/])(?:\w+\.)*([A-Z]\w+)$", line[max(column - 80, 0) : column])
        expected = re.search(
            r"(?i)\b(?:should|expect\w*|instead of|rather than|used to|no|not|without)\b[^.,;]*$",
            line[max(column - 80, 0) : column],
        )
        under_expected = any("xpected" in text and len(text) < 40 for text in page.before(index, 1))
        if (
            head
            and not expected
            and not under_expected
            and (not page.block_at(index).fenced or line.startswith("FAILED"))
        ):
            yield Symptom(
                "warning" if found[1] == "Warning" else "exception", head[1] + found[1], found[2] or ""
            )


def _crashes(page: Page) -> Iterator[Symptom]:
    for name, signs in _CRASHES.items():
        present = (re.compile(re.escape(sign)) for sign in signs if sign in page.lower)
        places = (found for sign in present for _, found in islice(page.find(sign, lower=True), _MOST))
        if any(not _DENIED.search(page.lower, max(found.start() - 30, 0), found.start()) for found in places):
            yield Symptom("crash", name)


def _in_comments(page: Page) -> Iterator[Symptom]:
    for index in sorted(page.code, reverse=True):
        if "Error" in page.lines[index] and (found := _COMMENT.search(page.lines[index][:500])):
            yield Symptom("exception", found[1], (found[2] or "").strip())
