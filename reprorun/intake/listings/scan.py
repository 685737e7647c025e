"""Finds every listing on a page, giving each line to the surest reader that takes it."""

import re
from collections.abc import Collection, Iterable

from reprorun.intake.listings.conda import read_conda_rows, read_environment_file
from reprorun.intake.listings.diffs import read_diffs
from reprorun.intake.listings.dumps import read_dump, read_pip_show
from reprorun.intake.listings.listing import Listing
from reprorun.intake.listings.logs import read_logs
from reprorun.intake.listings.pins import read_named_file, read_pins, read_tree
from reprorun.intake.listings.structured import read_documents
from reprorun.intake.listings.tables import read_comparison, read_table
from reprorun.intake.page import Page
from reprorun.intake.reqfile import Include
from reprorun.intake.scripts.snippets import Snippet
from reprorun.intake.shell import read_installs

# A few words and then a version or a URL: no other line can start a listing.
_ROW = re.compile(
    r"\n[^\w\n]{0,40}+(?:(?:conda|pip3?|x)\] |\d+[.)] )?(?:"
    r"[\w.-]++(?:\[[\w, .-]*+\])?[^\w\n]{0,80}+(?:v?\d|NA\b|required:|(?<=@ )\w|(?<=://)\w|(?<=\+)(?:http"
    r"|ssh)|[Vv]ersion|[\w/.-]++::[\w-]++\.)"
    r"|[^\n:=<>]{0,70}+:[^\w\n]{0,40}+(?:(?:[Vv]ersion |[Vv])?\d++[.\n]|[Ii]nstalled|[\w.-]++(?:==|(?<=\d)"
    r"(?<=\.\d)[ \n]|(?<=\.\d\d)[ \n]))"
    r"|INSTALLED VERSIONS -|packages in environment|dependencies:|[Nn]ame *: |(?<=-)(?:[er] |editable"
    r"|(?:extra-)?index-url)|conda: )"
)


def find_listings(
    page: Page, snippets: Iterable[Snippet], known: Collection[str], include: Include
) -> tuple[list[Listing], set[int]]:
    """The listings in the order of the page, and the lines that they take up."""
    listings: list[Listing] = []
    taken: set[int] = set()

    def add(found: Iterable[Listing]) -> None:
        for listing in [listing for listing in found if listing.start not in taken]:
            taken.update(range(listing.start, listing.end))
            if listing.freeze.entries or listing.freeze.unread or listing.freeze.python or listing.removed:
                listings.append(listing)

    add(
        read_named_file(page, snippet.start, snippet.end, include)
        for snippet in snippets
        if re.search(r"requirements[\w/.-]*\.(?:txt|in)$", snippet.name or "")
        and _holds_requirements(snippet)
    )
    add(read_documents(page))
    add(read_logs(page))
    add(read_installs(page, include))
    add(read_diffs(page, taken))
    for index, _ in page.find(_ROW):
        if index not in taken:
            add(_read_from(page, index, known, include))
    return sorted(listings, key=lambda listing: listing.start), taken


def _read_from(page: Page, index: int, known: Collection[str], include: Include) -> list[Listing]:
    listing = (
        read_environment_file(page, index)
        or read_pip_show(page, index)
        or read_conda_rows(page, index)
        or read_tree(page, index)
        or read_pins(page, index, include)
    )
    if listing is None and (sides := read_comparison(page, index)):
        return sides
    listing = listing or read_table(page, index) or read_dump(page, index, known)
    return [listing] if listing else []


def _holds_requirements(snippet: Snippet) -> bool:
    """People also save pip list and conda list under this name."""
    return not re.search(r"(?m)^(?:[\w.-]+ +\d|[\w.-]+=\d|\$ |[-+]\w+==)", snippet.text)
