"""Results to render."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from reprorun.model.bisection import Bisection, Culprit, End, Minimized, Probe
from reprorun.model.lock import Drift, Platform
from reprorun.model.night import Night, NightCell
from reprorun.model.report import Change
from reprorun.model.result import Backtrace, CellResult, Run

STARTED = datetime(2025, 3, 2, 3, 17, tzinfo=UTC)
PLATFORM = Platform("x86_64", "glibc 2.36", ("avx2", "fma"))
SITE = "/opt/reprorun/envs/4f2a/lib/python3.9/site-packages"
STACK = f"""Fatal Python error: Segmentation fault

Current thread 0x00007f3a5c1d2740 (most recent call first):
  File "{SITE}/tiles/grid.py", line 88 in resample
  File "/work/repro.py", line 12 in <module>"""
HOSTILE = (
    "</pre></details><script>window.pwned=1</script><img src=//example.org/x onerror=window.pwned=1>"
    "\x1b]0;title\x07\x1b[2J\x00\x9b\u202e\udc80\uffff ]]> | a \\| b @octocat #12 [x](http://example.org)\n"
    '```\n# heading\n````\n`tick` {{ 7*7 }} &amp; **bold** " onmouseover="window.pwned=1'
)


def cell(number=1, python="3.11.9", outcome="pass", **rest):
    usual = {"exit_code": 0, "seconds": 0.4, "platform": PLATFORM}
    if outcome == "fail":
        usual |= {"exit_code": 1, "error": "KeyError", "signature": "KeyError: 'x' in load"}
    if outcome == "segfault":
        usual |= {"exit_code": 139, "signal": "SIGSEGV", "signature": "SIGSEGV in resample", "stack": STACK}
    if outcome == "setup-error":
        usual = {"reason": "The script opened a connection. Pass --network."}
    return CellResult(number, python, outcome, **usual | rest)


def run(*cells, **rest):
    return Run(**{"id": "r7", "engine": "bwrap", "started": STARTED, "name": "repro.py"} | rest, cells=cells)


def crash_run():
    cells = []
    for python in ("3.8.20", "3.9.23", "3.10.18", "3.11.13", "3.12.11"):
        for threads in ("1", None):
            old = python.startswith(("3.8", "3.9", "3.10"))
            moved = Drift("numpy", "1.26.4", "1.24.4", "moved", "1.26.4 needs Python 3.9 or newer")
            cells.append(
                cell(
                    len(cells) + 1,
                    python,
                    "segfault" if old else "pass",
                    variant={"OMP_NUM_THREADS": threads},
                    stdout="loading 4 tiles\n"
                    + ("" if old else f"mean {0.5 if '3.11' in python else 0.25}\n"),
                    stderr=STACK if old else "",
                    reproduced=old,
                    symptoms={"segfault": old},
                    warnings=("DeprecationWarning: utcnow() is deprecated",) * python.startswith("3.12"),
                    packages={
                        "numpy": "1.24.4" if "3.8" in python else "1.26.4",
                        "tiles": "2.1",
                        "six": "1.16",
                    },
                    involved=("tiles", "numpy"),
                    drift=(moved,) * python.startswith("3.8"),
                    backtrace=Backtrace("tiles", ("blend_row (_grid.so)", "resample (_grid.so)"))
                    if old
                    else None,
                )
            )
    cells.append(cell(11, "3.14t", "setup-error", variant={"OMP_NUM_THREADS": "1"}))
    rerun = ("reprorun", "matrix", "my repro.py", "--py", "3.8..3.12,3.14t")
    return run(*cells, rerun=rerun, dependencies_from="freeze.txt", url="https://example.org/tiles/issues/8")


def hostile_cell(number, outcome, text=HOSTILE):
    return cell(
        number,
        "3.11.9",
        outcome,
        **dict.fromkeys(("freeze", "stdout", "stderr", "stack", "signature", "reason"), f"{text}{number}"),
        error=text,
        variant={text: text},
        symptoms={text: True},
        warnings=(f"Warning{number}: {text}",),
        notes=(text,),
        kept=(text,),
        involved=(text,),
        packages={text: text},
        drift=(Drift(text, text, text, "moved", text),),
        backtrace=Backtrace(text, (text,)),
    )


def hostile_run(text=HOSTILE):
    outcomes = ("pass", "pass", "fail", "segfault", "setup-error")
    cells = (hostile_cell(number, outcome, text) for number, outcome in enumerate(outcomes, 1))
    return run(*cells, name=text, rerun=("reprorun", text), dependencies_from=text, url="javascript:" + text)


CULPRIT = Culprit("markupsafe", "1.1.1", "2.1.5", last_good="2.0.1", first_bad="2.1.0")
IMPORT_ERROR = "ImportError: cannot import name 'soft_unicode' from 'markupsafe'"
TRACEBACK = f"""Traceback (most recent call last):
  File "/work/render.py", line 1, in <module>
    import jinja2
  File "{SITE}/jinja2/filters.py", line 13, in <module>
    from markupsafe import soft_unicode
{IMPORT_ERROR}"""


def broken(number=1, python="3.9.23"):
    return cell(
        number,
        python,
        "fail",
        error="ImportError",
        signature=IMPORT_ERROR,
        stack=TRACEBACK,
        stderr=TRACEBACK,
        packages={"jinja2": "2.11.3", "markupsafe": "2.1.0"},
    )


def bisection(**rest):
    probes = (
        Probe({"markupsafe": "2.1.5", "six": None, "idna": "3.7", "attrs": "23.2"}, "bad", "fail"),
        Probe({"idna": "3.7"}, "inconclusive", "fail", "TypeError: unrelated"),
        Probe({"markupsafe": "2.0.1"}, "good", "pass", runs=3),
        Probe({"markupsafe": "2.1.0"}, "bad", "fail", runs=3, failures=2),
    )
    good, bad = End("good.txt", cell(1, "3.9.23"), 5), End("bad.txt", broken(), 5, 4)
    return replace(
        Bisection("b3", "bwrap", STARTED, "render.py", "found", 18, good, bad, (CULPRIT,), probes), **rest
    )


def minimized(**rest):
    pins = {"jinja2": "2.11.3", "markupsafe": "2.1.0"}
    return replace(
        Minimized("m4", "bwrap", STARTED, "render.py", "found", 9, pins, 413, IMPORT_ERROR, broken()), **rest
    )


def night(size=8, nights=90, **rest):
    """A cell in each bucket, a setup error, and steady passes up to `size`."""
    changes = (Change("idna", "3.6", "3.7", "version"), Change("markupsafe", "2.0.1", "2.1.0", "version"))
    steady = "." * nights
    cells = [
        NightCell(
            "templates",
            broken(1),
            "FAILED",
            "It passed last night.",
            1,
            culprits=(CULPRIT,),
            last_good=date(2025, 3, 1),
            changes=changes,
            strip=steady,
        ),
        NightCell(
            "tiles",
            cell(2, "3.10.18", "segfault"),
            "BROKEN_TRUNK",
            streak=12,
            strip=steady[11:] + "x" * 11,
            url="https://example.org/tiles/issues/8",
        ),
        NightCell(
            "pool",
            cell(3, outcome="flaky", repeats=("pass", "timeout")),
            "FLAKY",
            "Reruns of one lock disagree.",
            strip=("..~....x." * nights)[:nights],
        ),
        NightCell("plots", cell(4, outcome="fail"), "UNSTABLE", "The suite says so.", strip="x.x"),
        NightCell("dates", cell(5), "FIXED", strip=steady[6:] + "xx??xx"),
        NightCell("fetch", cell(6, outcome="setup-error"), strip=steady[2:] + "-?"),
    ]
    cells += (NightCell(f"steady-{n}", cell(n, stdout="ok\n"), strip=steady) for n in range(7, size + 1))
    past = tuple(STARTED.date() - timedelta(days) for days in range(nights, 0, -1))
    return replace(Night("n9", "bwrap", STARTED, "reprorun.toml", tuple(cells), past=past), **rest)


def hostile_night(text=HOSTILE):
    culprits, changes = (Culprit(text, text, text),), (Change(text, text, text, "version"),)
    cells = (
        NightCell(
            text,
            hostile_cell(n, "fail", text),
            bucket,
            text,
            2,
            "https://example.org/" + text,
            culprits,
            text,
            changes=changes,
            strip="x.",
        )
        for n, bucket in enumerate(("FAILED", "BROKEN_TRUNK"), 1)
    )
    return night(name=text, cells=tuple(cells), notes=(text,))


def hostile_bisection(text=HOSTILE):
    end = End(text, hostile_cell(1, "fail", text))
    probes = (Probe({text: text}, "inconclusive", "fail", text),)
    return bisection(
        name=text, good=end, bad=end, culprits=(Culprit(text, text, text),), probes=probes, reason=text
    )
