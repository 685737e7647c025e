import json

import pytest

from reprorun.errors import InputError
from reprorun.intake.reader import read_report


def cell(source, *outputs):
    return {"cell_type": "code", "source": source.splitlines(keepends=True), "outputs": list(outputs)}


def test_notebook_gives_files_environment_and_symptoms():
    cells = [
        cell("%pip install -q six\n", {"text": ["Successfully installed six-1.16.0\n"]}),
        cell("%%writefile lib.py\nX = 1\n"),
        cell("%%bash\nls -l\n"),
        cell("import idna\nidna.__version__", {"data": {"text/plain": ["'3.7'"]}}),
        cell("import lib\nlib.Y", {"ename": "AttributeError", "evalue": "no Y"}),
    ]
    report = read_report(json.dumps({"cells": cells, "metadata": {"language_info": {"version": "3.9.1"}}}))
    assert report.python == "3.9.1"
    assert [(entry.name, entry.version) for entry in report.environments[0].entries] == [
        ("six", "1.16.0"),
        ("idna", "3.7"),
    ]
    assert [str(symptom) for symptom in report.symptoms] == ["AttributeError: no Y"]
    assert report.files["lib.py"] == "X = 1\n"
    assert "# ls -l" in report.files["repro.py"]
    assert report.files["repro.py"].endswith("displayhook(lib.Y)\n")


def test_damaged_notebook():
    with pytest.raises(InputError, match="notebook is damaged"):
        read_report('{"cells": [{"cell_type": "code", "source": ["x')
