"""JUnit XML: a test case for each cell."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reprorun.model.night import NightCell
from reprorun.model.result import CellResult
from reprorun.render.describe.culprits import blame
from reprorun.render.describe.failures import headline
from reprorun.render.describe.labels import label
from reprorun.render.text import plain


class Case(NamedTuple):
    suite: str
    cell: CellResult
    excuse: str | None = None  # why this failure does not fail the run
    remark: str = ""


def night_case(cell: NightCell) -> Case:
    """Only a new failure fails a night, so a known one is reported as skipped."""
    excuse = None if cell.bucket == "FAILED" else cell.bucket
    return Case(cell.repro, cell.result, excuse, blame(cell.culprits) if cell.culprits else "")


def _add(parent: Element, tag: str, text: str = "", /, **attributes: str) -> Element:
    element = SubElement(parent, tag, {name: plain(value) for name, value in attributes.items()})
    element.text = plain(text) or None
    return element


def _add_case(suite: Element, case: Case) -> None:
    cell = case.cell
    # The name holds no cell number, so that a CI server follows the case when axes are added.
    element = _add(suite, "testcase", classname=case.suite, name=label(cell), time=f"{cell.seconds:.3f}")
    properties = _add(element, "properties")
    _add(properties, "property", name="cell", value=str(cell.number))
    _add(properties, "property", name="outcome", value=cell.outcome)
    if cell.outcome == "setup-error":
        _add(element, "error", cell.reason or "", type=cell.outcome, message=cell.reason or cell.outcome)
    elif cell.failed and case.excuse:
        _add(element, "skipped", message=f"{case.excuse}: {headline(cell)}")
    elif cell.failed:
        native = "\n".join(cell.backtrace.frames) if cell.backtrace else ""
        text = "\n\n".join(filter(None, (case.remark, cell.stack or headline(cell), native, *cell.notes)))
        _add(element, "failure", text, type=cell.outcome, message=headline(cell))
    for tag, output in (("system-out", cell.stdout), ("system-err", cell.stderr)):
        if output:
            _add(element, tag, output)


def lay_out(name: str, started: datetime, cases: Iterable[Case], unfinished: int = 0) -> str:
    root = Element("testsuites", name="reprorun")
    suite = _add(root, "testsuite", name=name, timestamp=f"{started:%Y-%m-%dT%H:%M:%S}")
    for case in cases:
        _add_case(suite, case)
    if unfinished > 0:
        element = _add(suite, "testcase", classname=name, name="interrupted", time="0")
        _add(element, "error", type="interrupted", message=f"Cells that did not finish: {unfinished}")
    tags = Counter(child.tag for element in suite for child in element)
    seconds = sum(float(element.attrib["time"]) for element in suite)
    totals = {"tests": len(suite), "failures": tags["failure"], "errors": tags["error"]}
    for element in (root, suite):
        element.attrib |= {key: str(value) for key, value in totals.items()} | {"time": f"{seconds:.3f}"}
    suite.set("skipped", str(tags["skipped"]))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
