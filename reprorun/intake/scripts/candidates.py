"""The scripts that a report's snippets make, and which of them to run."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reprorun.intake.choice import entry_points, pick, summary
from reprorun.intake.imports import command_for, is_pytest_file, parse
from reprorun.intake.page import Page
from reprorun.intake.roles import line_role
from reprorun.intake.scripts.code import is_output, names_of
from reprorun.intake.scripts.filenames import safe_name
from reprorun.intake.scripts.snippets import Snippet
from reprorun.intake.scripts.transcripts import as_script
from reprorun.intake.shell import Command
from reprorun.model.report import Report

_INVITES = re.compile(r"(?i)\brepro|minimal|\bm[rwc]v?e\b|example|code sample|snippet|\bscript\b")
_ASIDE = re.compile(
    r"(?i)work-? ?around|\bexpected\b|\bfix\b|\bpatch\b|propos|suggest|\binstead\b|source code|culprit"
    r"|implementation|caused by|comes from"
)
_ONLY_REPORTS = re.compile(
    r"__version__|show_versions|version_info|sys\.version|\bplatform\.|collect_env|sys_info|system_info"
    r"|print_versions|session_info|print_environment_info|show_config|\.Report\("
)
_PYTEST_OPTIONS = re.compile(
    r"-[sxvql]+|--(?:doctest-modules|import-mode=\w+|strict-markers|assert=\w+|runxfail)|-W\S+"
)


@dataclass(frozen=True)
class _Candidate:
    snippet: Snippet
    score: int
    name: str = ""


def choose_script(
    page: Page, snippets: Sequence[Snippet], commands: Sequence[Command], wanted: str | None
) -> Report:
    """A Report that holds only the files, the command and the candidates."""
    files: dict[str, str] = {}
    for snippet in snippets:
        if snippet.name and not any(
            name.startswith(f"{snippet.name}/") or snippet.name.startswith(f"{name}/") for name in files
        ):
            files.setdefault(snippet.name, snippet.text)
    candidates = _named(list(_candidates(page, snippets, files, commands)), files, commands)
    lines = tuple(
        f"{summary(item.name, item.snippet.text)} at line {item.snippet.start + 1}" for item in candidates
    )
    best = max((item.score for item in candidates), default=0)
    top = (
        [candidates[pick([item.name for item in candidates], wanted)]]
        if wanted
        else [item for item in candidates if item.score == best]
    )
    if len(top) != 1:
        return Report(
            files=files | {item.name: item.snippet.text for item in candidates if item.name not in files},
            candidates=lines,
            pasted=True,
        )
    chosen = top[0]
    note = f"The script is {lines[candidates.index(chosen)]}"
    note += f", one of {len(lines)} candidates; --script picks another." if len(lines) > 1 else "."
    files[chosen.name] = chosen.snippet.text
    return Report(
        files=files, command=_command(chosen, commands), candidates=lines, pasted=True, notes=(note,)
    )


def _candidates(
    page: Page, snippets: Sequence[Snippet], files: dict[str, str], commands: Sequence[Command]
) -> Iterator[_Candidate]:
    python = [
        snippet
        for snippet in snippets
        if snippet.is_python and snippet.text.strip() and not _only_reports(snippet.text)
    ]
    roots = entry_points({name: text for name, text in files.items() if name.endswith(".py")})
    imported = set(
        re.findall(
            r"\w+",
            " ".join(line for snippet in python for line in snippet.text.splitlines() if "import " in line),
        )
    )
    names = [names_of(snippet.text) for snippet in python]
    scores = [_context_score(page, snippet) for snippet in python]
    seen = set()
    for place, snippet in enumerate(python):
        earlier, missing = _needed(python, names, scores, place)
        whole = _joined([*(python[other] for other in earlier), snippet])
        score = scores[place] + (0 if missing else 5) + (2 if "import " in whole.text else 0) + bool(earlier)
        score += max([0, *(min(scores[other], 3) for other in earlier)]) - (0 if parse(whole.text) else 2)
        if snippet.name:
            is_library = snippet.name not in roots or snippet.name.rpartition("/")[2][:-3] in imported
            score += 10 if _run_of(snippet.name, commands) else -10 if is_library else 1
        if whole.text not in seen:
            seen.add(whole.text)
            yield _Candidate(whole, score)


def _only_reports(text: str) -> bool:
    """Whether the code only prints versions, as bug templates ask people to."""
    if len(text) > 1000 or not _ONLY_REPORTS.search(text):
        return False
    statements = [part.strip() for part in re.split(r"[\n;]", text)]
    return all(
        not part or part.startswith(("import ", "from ", "#")) or _ONLY_REPORTS.search(part)
        for part in statements
    )


def _context_score(page: Page, snippet: Snippet) -> int:
    block = page.block_at(snippet.start)
    above = page.before(
        block.start if block.fenced else snippet.start,
        2,
        page.block_at(block.start - 1).start if block.fenced and block.start else 0,
    )
    below = page.after(snippet.end, 4)
    role = line_role(above[0]) if above else None
    score = 3 if any(_INVITES.search(line) for line in above) else 0
    if role == "good" or (role != "bad" and any(_ASIDE.search(line) for line in above[:1])):
        score = -6
    fails = any(item.raised for item in snippet.inputs) or any(
        is_output(line) and not line.startswith("$") for line in below
    )
    score += 2 if fails else 0
    score += role == "bad"
    return score - (2 if page.post_at(snippet.start) else 0) - snippet.inline


def _needed(
    python: Sequence[Snippet], names: list[tuple[set[str], set[str]]], scores: list[int], place: int
) -> tuple[list[int], set[str]]:
    """The earlier snippets that this one goes on from, and the names that even they leave undefined."""
    missing = set(names[place][1])
    earlier: list[int] = []
    for other in range(place - 1, -1, -1):
        bound, unbound = names[other]
        if not missing or python[place].name:
            break
        changes_state = unbound & missing and scores[other] == 0
        if (bound & missing or changes_state) and not python[other].name:
            earlier.insert(0, other)
            missing = (missing - bound) | unbound
    return earlier, missing


def _joined(parts: list[Snippet]) -> Snippet:
    if len(parts) == 1:
        return parts[0]
    if all(part.inputs for part in parts):
        text = as_script([item for part in parts for item in part.inputs])
    else:
        text = "\n".join(part.text for part in parts)
    return replace(parts[-1], text=text, start=parts[0].start)


def _named(
    candidates: list[_Candidate], files: dict[str, str], commands: Sequence[Command]
) -> list[_Candidate]:
    """An unnamed script takes the name that the report runs it by."""
    run = {
        safe_name(word.partition("::")[0]).rpartition("/")[2]
        for command in commands
        for word in command.words[1:]
        if re.fullmatch(r"[\w./\\-]+\.py(?:::.*)?", word)
    }
    run -= {"setup.py", "manage.py", *(name.rpartition("/")[2] for name in files)}
    used = set(files)
    named = {}
    for item in sorted(candidates, key=lambda item: -item.score):
        name = item.snippet.name
        if name is None or files.get(name) != item.snippet.text:
            is_test = is_pytest_file("", item.snippet.text)
            stem = (
                name[:-3]
                if name
                else next(iter(run))[:-3]
                if len(run) == 1 and not item.snippet.inline
                else "test_repro"
                if is_test
                else "repro"
            )
            name = next(
                name
                for number in range(1, len(used) + 2)
                if (name := f"{stem}{f'_{number}' * (number > 1)}.py") not in used
            )
        used.add(name)
        named[id(item)] = replace(item, name=name)
    return [named[id(item)] for item in candidates]


def _run_of(name: str, commands: Sequence[Command]) -> tuple[tuple[str, ...], int] | None:
    """The first command that runs the file, and the file's place in it."""
    module = name.removesuffix(".py").removesuffix("/__main__").replace("/", ".")
    for command in commands:
        for place, word in enumerate(command.words):
            path = word.partition("::")[0].replace("\\", "/")
            if (
                path == name
                or path.endswith(f"/{name}")
                or (word == module and command.words[place - 1] == "-m")
            ):
                return command.words, place
    return None


def _command(chosen: _Candidate, commands: Sequence[Command]) -> tuple[str, ...]:
    name, snippet = chosen.name, chosen.snippet
    usual = command_for(name, snippet.text)
    words, place = _run_of(name, commands) or ((), 0)
    options = _interpreter_options(snippet.options or words[1:place])
    if "pytest" in words[:place]:
        kept = [word for word in words if _PYTEST_OPTIONS.fullmatch(word)]
        kept += [word for pair in itertools.pairwise(words) if pair[0] in ("-W", "-k") for word in pair]
        return ("python", "-m", "pytest", *kept, name + "".join(words[place].partition("::")[1:]))
    if words and words[place - 1] == "-m":
        return ("python", *options, "-m", *words[place:])
    if words and "-m" not in words[:place]:
        return ("python", *options, command_for(name, "")[1], *words[place + 1 :])
    return ("python", *options, *usual[1:])


def _interpreter_options(words: Sequence[str]) -> list[str]:
    """Those that change what a script does. -i, -I and the like would change how it is watched."""
    kept = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in ("-X", "-W") and following:
            kept += [word, following]
        elif re.fullmatch(r"-(?:OO?|bb?|[XW]\S+)", word):
            kept.append(word)
    return kept
