"""Results to render."""

from datetime import UTC, datetime

from reprorun.model.lock import Drift, Platform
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
        warnings=(f"{text}{number}",),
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
