"""A pandas and scipy freeze on four Pythons: cold, the second run, warm, and after one small pin changes."""

import os
import statistics
from pathlib import Path

from benchmarks.speed.contenders import PYTHONS, Bench, Dockerfile, NoxUv, Reprorun, ScriptAlone, ToxUv, UvRun
from benchmarks.speed.timing import seconds
from tests.support import engines

FREEZE = """certifi==2024.2.2 charset-normalizer==3.3.2 idna=={} numpy==1.26.4 pandas==2.2.1
python-dateutil==2.9.0.post0 pytz==2024.1 requests==2.31.0 scipy==1.12.0 six==1.16.0 tzdata==2024.1 urllib3==2.2.1"""
SCRIPT = "import idna, pandas, requests, scipy.stats\nprint('ran with', idna.__version__)\n"
PHASES = {"cold": "3.6", "second": "3.6", "warm": "3.6", "pin changed": "3.4"}
ROUNDS = int(os.environ.get("ROUNDS", "3"))
_CACHED_UV = "--mount=type=cache,target=/root/.cache/uv uv pip install --system --link-mode copy"


def measure(scratch: Path) -> dict[str, float]:
    bench = Bench(scratch)
    (bench.project / "repro.py").write_text(SCRIPT)
    # A daemon of its own where one can be had, as the Dockerfiles' cold runs empty the build cache.
    if not engines.PrivateDaemon.is_possible():
        print("  Docker is left out: a private daemon needs root, dockerd and mmdebstrap")
        return _medians(bench, _without_docker(bench))
    with engines.PrivateDaemon() as daemon:
        daemon.import_base()
        os.environ.update(daemon.environment)
        contenders = _without_docker(bench) | {
            "Dockerfile, pip": Dockerfile(bench, "python -m pip install"),
            "Dockerfile, uv with a cache mount": Dockerfile(bench, _CACHED_UV),
            "Dockerfile, the same with bytecode": Dockerfile(bench, f"{_CACHED_UV} --compile-bytecode"),
            "reprorun on Docker": Reprorun(bench, "docker"),
        }
        figures = _medians(bench, contenders)
        for name in daemon.environment:
            del os.environ[name]
    for phase in ("cold", "warm", "pin changed"):
        fastest = min(
            value for name, value in figures.items() if name.startswith("Dockerfile") and phase in name
        )
        for engine in ("bubblewrap", "Docker"):
            figures[f"fastest Dockerfile / ours on {engine}: {phase}"] = (
                fastest / figures[f"reprorun on {engine}: {phase}"]
            )
    figures["ours on bubblewrap / the script alone: warm"] = (
        figures["reprorun on bubblewrap: warm"] / figures["the script alone: warm"]
    )
    return figures


def _without_docker(bench: Bench) -> dict:
    peers = {"the script alone": ScriptAlone, "uv run": UvRun, "tox-uv": ToxUv, "nox with uv": NoxUv}
    return {name: kind(bench) for name, kind in peers.items()} | {
        "reprorun on bubblewrap": Reprorun(bench, "bwrap")
    }


def _medians(bench: Bench, contenders: dict) -> dict[str, float]:
    times: dict[str, list[float]] = {}
    for contender in contenders.values():
        if isinstance(contender, Reprorun):  # installs its interpreters, and compiles their library
            _round(bench, contender)
    for _ in range(ROUNDS):
        for name, contender in contenders.items():
            for phase, took in _round(bench, contender).items():
                times.setdefault(f"{name}: {phase}", []).append(took)
    return {name: statistics.median(values) for name, values in times.items()}


def _round(bench: Bench, contender) -> dict[str, float]:
    def run(version: str) -> None:
        if (printed := contender.run()).count(f"ran with {version}") != len(PYTHONS):
            raise RuntimeError(
                f"{type(contender).__name__} did not run every script with its pins:\n{printed}"
            )

    contender.forget()
    took = {}
    for phase, version in PHASES.items():
        (bench.project / "freeze.txt").write_text("\n".join(FREEZE.format(version).split()) + "\n")
        contender.prepare()
        took[phase] = seconds(lambda version=version: run(version))
    return took
