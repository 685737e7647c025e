"""A whole report: its script, environments, Python, platform, symptoms and attachments."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from reprorun.intake.choice import pick, summary
from reprorun.intake.imports import command_for, parse, third_party_imports
from reprorun.intake.listings.environments import gather
from reprorun.intake.listings.listing import Trust
from reprorun.intake.listings.mentions import read_mentions
from reprorun.intake.listings.scan import find_listings
from reprorun.intake.page import Page
from reprorun.intake.platforms import best_python, python_hints, read_platform
from reprorun.intake.reqfile import Include, no_include, read_requirement_lines
from reprorun.intake.scripts.candidates import choose_script
from reprorun.intake.scripts.code import is_program
from reprorun.intake.scripts.snippets import Snippet, find_snippets
from reprorun.intake.shell import python_commands
from reprorun.intake.symptoms import read_symptoms
from reprorun.intake.vocabulary import POPULAR
from reprorun.model.report import Freeze, Report

_ATTACHMENT = re.compile(
    r"https?://(?:[\w.:-]+/(?:user-attachments/files|[\w.-]+/[\w.-]+/files)/\d+/|gist\.github"
    r"(?:usercontent)?\.com/"
    r"|colab\.research\.google\.com/|drive\.google\.com/|pastebin\.com/)[^\s)>\]\"'`]*[\w/]"
)
_LONGEST_SCRIPT = 2**20
_SHORT_LISTING = 30


def read_report(text: str, *, script: str | None = None, include: Include = no_include) -> Report:
    """`script` picks a candidate by number or name; `include` reads the files that -r lines name."""
    if text.lstrip().startswith("{"):
        from reprorun.intake.scripts.notebooks import is_notebook, read_notebook

        if is_notebook(text):
            files, source, rest = read_notebook(text)
            if source.strip():
                return _with_context(Page(rest), _only_script(source, script, files, pasted=True), include)
            text = rest
    if len(text) < _LONGEST_SCRIPT and "```" not in text and _is_script(text):
        return _only_script(text, script, {}, pasted=False)
    page = Page(text)
    commands = list(python_commands(page))
    snippets = find_snippets(page, commands)
    return _with_context(page, choose_script(page, snippets, commands, script), include, snippets)


def _is_script(text: str) -> bool:
    """A script on standard input. Markdown headings and pins parse as Python too, so they rule it out."""
    return (
        bool(parse(text))
        and is_program(text)
        and not re.search(r"(?m)^(?:##+ \w|[\w.-]+==\d|[\w-]+: \d)", text)
    )


def _only_script(source: str, script: str | None, files: dict[str, str], pasted: bool) -> Report:
    name = "notebook.py" if "repro.py" in files else "repro.py"
    pick([name], script or "1")
    return Report(
        files=files | {name: source},
        command=command_for(name, source),
        candidates=(summary(name, source),),
        pasted=pasted,
    )


def _with_context(page: Page, report: Report, include: Include, snippets: Sequence[Snippet] = ()) -> Report:
    sources = [text for name, text in report.files.items() if name.endswith(".py")]
    local = {
        part.removesuffix(".py") for name in report.files if name.endswith(".py") for part in name.split("/")
    }
    imports = third_party_imports(sources, local)
    known = POPULAR | {found.package for found in imports}
    listings, taken = find_listings(page, snippets, known, _among(report.files, include))
    known |= {entry.name for listing in listings for entry in listing.freeze.entries}
    listed = {
        index
        for listing in listings
        if listing.trust >= Trust.CONDA or listing.freeze.kind == "request"
        for index in range(listing.start, listing.end)
    }
    hints = python_hints(page, listed)
    environments, good_lines = gather(page, listings, list(read_mentions(page, taken, known)), hints)
    symptoms = read_symptoms(page)
    said_missing = " ".join(symptom.message for symptom in symptoms if "No module" in symptom.message)
    needed = {found.package for found in imports if not found.optional and found.module not in said_missing}
    stated = next((listing.freeze.python for listing in listings if listing.freeze.python), None)
    system, machine = read_platform(page, listed | good_lines)
    return replace(
        report,
        python=environments[0].python
        if environments
        else best_python((hint for hint in hints if hint.role != "good"), stated),
        system=system,
        machine=machine,
        environments=tuple(_as_excerpt(freeze, needed) for freeze in environments),
        symptoms=symptoms,
        attachments=tuple(dict.fromkeys(_ATTACHMENT.findall(page.text))),
    )


def _among(files: dict[str, str], include: Include) -> Include:
    """A -r line means one of the report's own files before it means one on disk."""

    def read(name: str) -> Freeze | None:
        text = files.get(name.removeprefix("./"))
        return (
            include(name)
            if text is None
            else replace(read_requirement_lines(enumerate(text.splitlines(), 1)), unread=())
        )

    return read


def _as_excerpt(freeze: Freeze, needed: Collection[str]) -> Freeze:
    """A short list that lacks what the script imports was not the whole environment."""
    lacks = set(needed) - {entry.name for entry in freeze.entries}
    is_excerpt = freeze.kind == "record" and lacks and len(freeze.entries) < _SHORT_LISTING
    return replace(freeze, kind="partial") if is_excerpt else freeze
