"""What a bug report says, before anything is looked up or run."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

Origin = Literal[
    "index",  # a name, with or without a version
    "conda",  # a conda build path, or a conda listing's row
    "archive",  # a URL or path that ends in a wheel or sdist
    "vcs",
    "local",  # a project folder, editable or not
]
FreezeKind = Literal[
    "record",  # all that was installed: pip freeze, conda list, a lock file
    "partial",  # some of what was installed: a version dump, a hand-typed line
    "request",  # what to install: a PEP 723 header, loose requirements, a script's imports
]
ChangeKind = Literal[
    "version",  # another release, or another commit
    "added",  # on the bad side only
    "removed",  # on the good side only
    "spelling",  # one version, written in two ways
    "source",  # from another place or build, with no sign of another release
]


@dataclass(frozen=True)
class Entry:
    """One package of a freeze, under its normalised PyPI name."""

    name: str
    version: str | None = None
    specifier: str = ""  # a range, for an entry with no version
    extras: tuple[str, ...] = ()
    marker: str | None = None
    origin: Origin = "index"
    url: str | None = None  # the URL or path as written; None for a conda listing's row
    built_at: datetime | None = None  # in UTC, from a conda build path
    rough: bool = False  # the version may be cut short, as in "numpy 1.26" or conda's "opencv 4.9.0"
    hashes: tuple[str, ...] = ()  # "sha256:..."


@dataclass(frozen=True)
class UnreadLine:
    number: int
    text: str


@dataclass(frozen=True)
class Freeze:
    """One environment. A name appears twice only with different markers."""

    entries: tuple[Entry, ...] = ()
    label: str | None = None
    kind: FreezeKind = "record"
    role: Literal["good", "bad"] | None = None
    python: str | None = None
    indexes: tuple[str, ...] = ()  # its own --index-url and --extra-index-url
    find_links: tuple[str, ...] = ()
    unread: tuple[UnreadLine, ...] = ()
    as_of: date | None = None  # the day on which it says that it was resolved


@dataclass(frozen=True)
class Symptom:
    kind: Literal["exception", "warning", "crash"]
    name: str  # the class without its module, or "segfault" or "abort"
    message: str = ""  # its first line

    def __str__(self) -> str:
        return f"{self.name}: {self.message}" if self.message else self.name


@dataclass(frozen=True)
class Report:
    python: str | None = None
    system: Literal["Linux", "macOS", "Windows"] | None = None
    machine: Literal["x86_64", "aarch64"] | None = None
    environments: tuple[Freeze, ...] = ()
    files: dict[str, str] = field(default_factory=dict)
    command: tuple[str, ...] = ()  # starts with "python"; empty when no script could be chosen
    symptoms: tuple[Symptom, ...] = ()
    candidates: tuple[str, ...] = ()  # a line on each script that could be chosen, in order
    attachments: tuple[str, ...] = ()
    binaries: dict[str, bytes] = field(default_factory=dict)  # a folder's files that are not UTF-8
    pasted: bool = False  # the code was cut out of a report
    notes: tuple[str, ...] = ()  # for the user: which script was chosen, or why none was


@dataclass(frozen=True)
class Change:
    """A package that two freezes give differently. A side is None where the package is absent."""

    name: str
    good: str | None  # its version, else its range, URL or path, else "*"
    bad: str | None
    kind: ChangeKind
    versions_known: bool = True  # when false, a "source" change may hide another release


@dataclass(frozen=True)
class Import:
    """A module that a script imports, and that neither its own files nor the standard library provide."""

    module: str
    package: str  # the likeliest PyPI name
    optional: bool = False  # guarded by try or by a condition


@dataclass(frozen=True)
class Repro:
    """A script that is ready to run, with all that its source said about it."""

    name: str
    files: dict[str, bytes]  # by relative path
    command: tuple[str, ...]
    imports: tuple[Import, ...] = ()
    environments: tuple[Freeze, ...] = ()  # used when no --freeze is given; never empty once loaded
    dependencies_from: str = ""  # completes "Dependencies come from ..."
    python: str | None = None
    requires_python: str | None = None  # from a PEP 723 header
    system: str | None = None
    machine: str | None = None
    symptoms: tuple[Symptom, ...] = ()
    siblings: tuple[str, ...] = ()  # names beside the script that were not copied
    pasted: bool = False  # the code was cut out of a report
    url: str | None = None
    notes: tuple[str, ...] = ()  # for the user: the script chosen, lines not read, attachments
