"""Replays the night on which MarkupSafe broke Jinja2, and triages Dr. CI's sample."""

import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

from benchmarks.acceptance.command import reprorun

SUITE = """\
[[repro]]
name = "{name}"
script = "repro.py"
python = ["3.9"]
requirements = ["jinja2==2.11.3"]
"""
NIGHTS = {
    "2022-02-01": ("pass", None, 0, []),
    "2022-03-01": ("fail", "FAILED", 1, [("markupsafe", "2.1.0")]),
    "2022-03-02": ("fail", "BROKEN_TRUNK", 2, [("markupsafe", "2.1.0")]),
}


def check(cases: Path, engine: str) -> Iterator[tuple[str, str | None]]:
    yield from _replay(cases / "cases/markupsafe-jinja2/repro.py", engine)
    yield from _triage(cases / "reports/torchrl-drci.json")


def _differs(got: object, want: object) -> str | None:
    return None if got == want else f"{got}, not {want}"


def _replay(script: Path, engine: str) -> Iterator[tuple[str, str | None]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "repro.py").write_bytes(script.read_bytes())
        # A new name, so that a home that is used again brings no history along.
        Path(folder, "reprorun.toml").write_text(SUITE.format(name=f"templates-{uuid.uuid4().hex[:8]}"))
        for day, want in NIGHTS.items():
            (cell,) = reprorun("nightly", folder, "--as-of", day, engine=engine)["cells"]
            culprits = [(each["name"], each["first_bad"]) for each in cell["culprits"]]
            yield (
                f"jinja2 as of {day}",
                _differs((cell["outcome"], cell["bucket"], cell["streak"], culprits), want),
            )


def _triage(sample: Path) -> Iterator[tuple[str, str | None]]:
    groups = reprorun("triage", sample)["groups"]
    kinds = sorted((len(group["jobs"]), group["outcome"], group["kind"]) for group in groups)
    want = [(1, "fail", "lint"), (1, "segfault", "exit"), (2, "fail", "permission"), (12, "fail", "exit")]
    yield "Dr. CI's groups", _differs(kinds, want)
    crashes = [
        ("Habitat" in group["jobs"][0], group["pythons"], group["cudas"])
        for group in groups
        if group["outcome"] == "segfault"
    ]
    yield "Dr. CI's segfault", _differs(crashes, [(True, ["3.9"], ["11.6"])])
    most = groups[0]
    spread = most["exit_code"], len(most["systems"]), len(most["pythons"]), bool(most["doubt"])
    yield "Dr. CI's doubtful label", _differs(spread, (2, 3, 4, True))
