import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from reprorun import render
from reprorun.model.result import PlannedCell
from reprorun.render.text import plain
from tests.render import samples

HOSTILE = samples.HOSTILE
PLAN = [
    PlannedCell(1, "3.9", HOSTILE, {HOSTILE: HOSTILE}, {HOSTILE: "1"}, (), (HOSTILE,), (HOSTILE,), HOSTILE)
]
RENDERERS = {
    "run": (render.RUN_FORMATS, render.render_run, [samples.hostile_run(), samples.run()]),
    "cell": (
        render.CELL_FORMATS,
        lambda run, form: render.render_cell(run, 4, form),
        [samples.hostile_run()],
    ),
    "plan": (render.PLAN_FORMATS, render.render_plan, [PLAN, []]),
    "bisection": (
        render.BISECTION_FORMATS,
        render.render_bisection,
        [
            samples.hostile_bisection(),
            samples.bisection(status="inconclusive", good=None, bad=None, culprits=()),
        ],
    ),
    "minimized": (
        render.MINIMIZED_FORMATS,
        render.render_minimized,
        [samples.minimized(pins={HOSTILE: HOSTILE}, signature=HOSTILE, result=None)],
    ),
    "night": (render.NIGHT_FORMATS, render.render_night, [samples.hostile_night(), samples.night(cells=())]),
}


@pytest.mark.parametrize(
    ("kind", "form"), [(kind, form) for kind in RENDERERS for form in RENDERERS[kind][0]]
)
def test_every_format_is_harmless_on_a_terminal(kind, form):
    _, function, values = RENDERERS[kind]
    for value in values:
        text = function(value, form)
        assert plain(text) == text
        assert text.endswith("\n")


@pytest.mark.parametrize("kind", RENDERERS)
def test_unsupported_format_names_the_supported_ones(kind):
    formats, function, values = RENDERERS[kind]
    with pytest.raises(ValueError, match=", ".join(formats)):
        function(values[0], "pdf")


def test_missing_cell():
    with pytest.raises(ValueError, match="no cell 12"):
        render.render_cell(samples.crash_run(), 12, "table")


@pytest.mark.parametrize("value", [samples.bisection(), samples.minimized(), samples.night()])
def test_results_can_be_stored(value):
    assert msgspec.json.decode(msgspec.json.encode(value), type=type(value)) == value


def test_table_and_json_import_nothing_heavy():
    script = """
import sys
from reprorun.render import render_run
from tests.render.samples import cell, run
for form in ("table", "json"):
    render_run(run(cell(1, "3.8.20", "segfault"), cell(2), cell(3, "3.12.1")), form)
print(*sys.modules)
"""
    root = Path(__file__).parents[2]
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True).split()
    assert "reprorun.render.formats.table" in loaded
    assert not {"rich", "jinja2", "packaging", "difflib", "xml"} & set(loaded)
