"""One requirement, to and from text."""

import re
from dataclasses import replace

from reprorun.errors import InputError
from reprorun.intake.locations import entry_at, is_location, split_extras
from reprorun.intake.modules import normalise
from reprorun.model.report import Entry

NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}+"
# Looser than PEP 440: distributions ship versions such as 1.1build1, and pip freeze prints them.
_PIN = re.compile(rf"({NAME})(?: ?\[([\w ,.-]*)\])? *===? *v?([0-9][A-Za-z0-9_.+!~-]{{0,99}})(?<!\.)")
_NAMED = rf"({NAME})(?: ?\[([\w ,.-]*)\])?\s*+(?:@\s*(\S.*)|(\(?[<>=!~]=?=?\s*v?\d[\w\s<>=!~.,*+)-]*))?"


def parse_requirement(text: str) -> Entry:
    """A requirement that the user typed. The name is empty when a path or URL does not tell it."""
    text = text.strip()
    entry = read_requirement(text)
    if entry is None and text.startswith((".", "/", "~/")):
        entry = entry_at(text)
    if entry is None:
        raise InputError(
            f"cannot read the requirement {text!r}: write it like numpy==1.26.4, 'numpy<2', ./folder,"
            " a wheel's path or 'name @ git+URL'"
        )
    return entry


def read_requirement(text: str) -> Entry | None:
    """A line of a requirements file, without its comment; None when it is no requirement."""
    if pin := _PIN.fullmatch(text):
        return Entry(normalise(pin[1]), pin[3], extras=split_extras(pin[2]))
    if " --" in text:
        requirement, _, options = text.partition(" --")
        entry = read_requirement(requirement.strip())
        if not options.startswith(
            ("hash", "config-settings", "global-option", "install-option", "no-binary")
        ):
            return None
        return entry and replace(entry, hashes=tuple(re.findall(r"hash[= ](\w+:\w+)", options)))
    if ";" in text and ("://" not in text or "; " in text or " ;" in text):
        requirement, _, marker = text.partition(";")
        entry = read_requirement(requirement.strip())
        return replace(entry, marker=marker.strip()) if entry and _is_marker(marker.strip()) else None
    if text.startswith(("-e ", "--editable ", "--editable=")):
        target = re.sub(r"^\S+?[ =] *", "", text)
        return read_requirement(target) if " @ " in target else _unnamed(target)
    return _named(text) or (_unnamed(text) if is_location(text) and " " not in text else None)


def format_requirement(entry: Entry) -> str:
    """The entry as a line of a requirements file."""
    text = entry.name + (f"[{','.join(entry.extras)}]" if entry.extras else "")
    if entry.url:
        text += f" @ {entry.url}"
    else:
        text += f"=={entry.version}" if entry.version else entry.specifier
    if entry.marker:
        text += f" ; {entry.marker}"
    return text if entry.url else text + "".join(f" --hash={digest}" for digest in entry.hashes)


def _named(text: str) -> Entry | None:
    found = re.fullmatch(_NAMED, text)
    if not found or not found[1][-1].isalnum() or text.startswith("git@"):
        return None
    name, extras, url, specifier = found.groups()
    if url:
        usable = is_location(url) and (" " not in url or (url.startswith("file:") and " @ " not in url))
        return replace(entry_at(url, name), extras=split_extras(extras)) if usable else None
    if not specifier:
        return None if is_location(name) else Entry(normalise(name), extras=split_extras(extras))

    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    specifier = "".join(specifier.strip("()").split())
    if pin := _PIN.fullmatch(name + specifier):
        return Entry(normalise(name), pin[3], extras=split_extras(extras))
    try:
        # Old metadata says ">=1.7.*", which pip once took.
        SpecifierSet(specifier := re.sub(r"([<>]=?[\d.]+)\.\*", r"\1", specifier))
    except InvalidSpecifier:
        return None
    return Entry(normalise(name), specifier=specifier, extras=split_extras(extras))


def _unnamed(text: str) -> Entry:
    if text.endswith("]") and "#" not in text and "[" in text:
        location, _, extras = text[:-1].rpartition("[")
        return replace(entry_at(location), extras=split_extras(extras))
    return entry_at(text)


def _is_marker(text: str) -> bool:
    from packaging.markers import Marker

    try:
        Marker(text)
    except (ValueError, SyntaxError, RecursionError):
        return False
    return True
