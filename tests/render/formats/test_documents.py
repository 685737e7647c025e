import json

from reprorun import render
from reprorun.model.result import PlannedCell
from tests.render import samples

CELL_KEYS = {
    *("python", "freeze", "variant", "outcome", "exit_code", "signal", "error", "signature", "reason"),
    *("reproduced", "warnings", "stdout", "stderr", "seconds", "platform", "backtrace", "packages", "drift"),
}


def test_run():
    document = json.loads(render.render_run(samples.crash_run(), "json"))
    assert document.items() >= {"schema": 1, "run": "r7", "engine": "bwrap", "exit_status": 1}.items()
    first = document["cells"][0]
    assert first.keys() >= CELL_KEYS
    assert (first["outcome"], first["exit_code"], first["signal"]) == ("segfault", 139, "SIGSEGV")
    assert first["backtrace"].keys() == {"package", "frames"}
    assert first["drift"][0].keys() == {"name", "wanted", "installed", "kind", "reason"}


def test_one_cell_keeps_its_text_exactly():
    document = json.loads(render.render_cell(samples.hostile_run(), 3, "json"))
    assert [each["stdout"] for each in document["cells"]] == [samples.HOSTILE + "3"]
    assert document["interrupted"] is False


def test_plan():
    document = json.loads(render.render_plan([PlannedCell(1, "3.9.1")], "json"))
    assert document["schema"] == 1
    assert document["cells"][0].keys() >= {"python", "freeze", "variant", "packages", "drift"}


def test_bisection():
    document = json.loads(render.render_bisection(samples.bisection(), "json"))
    assert document.items() >= {"schema": 1, "status": "found", "runs": 18}.items()
    ends = {"name": "markupsafe", "good": "1.1.1", "bad": "2.1.5", "role": "cause"}
    found = {"last_good": "2.0.1", "first_bad": "2.1.0", "yanked": False, "pin": "markupsafe<2.1.0"}
    assert document["culprits"][0].items() >= (ends | found).items()


def test_minimized():
    document = json.loads(render.render_minimized(samples.minimized(), "json"))
    assert (document["schema"], document["pins"]["jinja2"]) == (1, "2.11.3")


def test_night_keeps_a_setup_errors_reason_apart_from_the_buckets():
    document = json.loads(render.render_night(samples.night(), "json"))
    new, outage = document["cells"][0], document["cells"][5]
    assert (document["schema"], document["run"]) == (1, "n9")
    assert new.keys() >= CELL_KEYS
    assert (new["repro"], new["bucket"], new["streak"]) == ("templates", "FAILED", 1)
    assert new["culprits"][0]["first_bad"] == "2.1.0"
    assert outage["bucket"] is None
    assert "--network" in outage["reason"]
