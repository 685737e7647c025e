import io
import subprocess
import sys

import pytest

from reprorun.errors import InputError
from reprorun.model.report import Entry, Freeze
from reprorun.sources import load_report, load_repro
from reprorun.sources.text import TEXT_LIMIT

HEADER = "# /// script\n# requires-python = '>=3.9'\n# dependencies = ['rich<14']\n# ///\n"


def names(repro):
    return [entry.name for entry in repro.environments[0].entries]


@pytest.mark.parametrize(
    "data", [b"import six\r\nif x\r\n", b"# coding: latin-1\nimport six  # \xe9\n", b"\xef\xbb\xbfimport six"]
)
def test_script_is_kept_byte_for_byte(lay, data):
    repro = load_repro(lay({"a.py": data}))
    assert (repro.files, repro.command, names(repro)) == ({"a.py": data}, ("python", "a.py"), ["six"])
    assert (repro.environments[0].kind, repro.environments[0].label, repro.pasted) == ("request", None, False)


def test_order_of_dependencies(lay):
    script = lay({"a.py": "import six", "requirements.txt": "idna"})
    assert (names(load_repro(script)), load_repro(script).environments[0].kind) == (["idna"], "request")
    lay({"freeze.txt": "attrs==1.0"})
    repro = load_repro(script)
    assert (names(repro), repro.environments[0].kind, repro.environments[0].label) == (
        ["attrs"],
        "record",
        "freeze.txt",
    )
    assert "freeze.txt" in repro.dependencies_from
    repro = load_repro(lay({"a.py": HEADER + "import six"}))
    assert (names(repro), repro.requires_python) == (["rich"], ">=3.9")


def test_given_environments_spare_an_unreadable_freeze(lay):
    script = lay({"a.py": "", "freeze.txt": "this is not a freeze"})
    with pytest.raises(InputError, match="lists no packages"):
        load_repro(script)
    given = (Freeze((Entry("six", "1.0"),), python="3.9"),)
    assert load_repro(script, environments=given).environments == given


@pytest.mark.parametrize(
    "header", ["# /// script\n", "# /// script\n# x =\n# ///\n", HEADER.replace("<14", " 14")]
)
def test_damaged_header(lay, header):
    with pytest.raises(InputError, match=r"header of a\.py"):
        load_repro(lay({"a.py": header}))


def test_sibling_is_no_package_until_it_is_copied(lay, tmp_path):
    script = lay(
        {"a.py": "import util, pkg, yaml", "util.py": "import six", "pkg/x.py": "", "yaml/a.yml": ""}
    )
    repro = load_repro(script)
    assert (names(repro), repro.siblings) == (["pyyaml"], ("pkg", "util.py", "yaml"))
    repro = load_repro(script, files=[tmp_path / "util.py", tmp_path / "pkg"])
    assert (names(repro), repro.siblings) == (["pyyaml", "six"], ("yaml",))
    assert list(repro.files) == ["a.py", "util.py", "pkg/x.py"]


def test_extra_file_never_replaces_another(lay, tmp_path):
    with pytest.raises(InputError, match=r"two different files would be copied as a\.py"):
        load_repro(lay({"a.py": "1", "b/a.py": "2"}), files=[tmp_path / "b/a.py"])


def test_pytest_file(lay):
    repro = load_repro(lay({"test_a.py": "def test_a(): ..."}))
    assert (repro.command, names(repro)) == (("python", "-m", "pytest", "test_a.py"), ["pytest"])


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"import six\nprint(1)\n")))
    assert load_repro("-").files == {"repro.py": b"import six\nprint(1)\n"}


def test_report_without_a_script(lay):
    path = lay({"r.md": "It fails.\n```\nsix==1.0\n```"})
    with pytest.raises(InputError, match=r"has no script.*--freeze report\.txt"):
        load_repro(path)
    assert "no script" in load_report(path).notes[0]


def test_notes_tell_the_choice_and_the_unread_lines(lay):
    repro = load_repro(lay({"r.md": "```python\nimport six\n```\n```\nsix==1.0\nb=?\nc==1\n```"}))
    assert repro.pasted
    assert repro.notes == (
        "The script is repro.py (1 line) at line 2.",
        "Line 6 of the listing was not read: 'b=?'",
    )


def test_bad_sources(lay, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load_repro(str(tmp_path / "missing.py"))
    with pytest.raises(InputError, match="is not text"):
        load_repro(lay({"a.png": bytes(range(256)) * 9}))
    with pytest.raises(InputError, match="limit of 16 MiB"):
        load_report(lay({"big.txt": b"a" * (TEXT_LIMIT + 1)}))


def test_common_path_imports_nothing_heavy(lay):
    script = lay(
        {"a.py": "import six", "freeze.txt": "six==1.16.0\nb @ file:///croot/b_1700000000000/work\n"}
    )
    code = f"import sys; from reprorun import sources; sources.load_repro({script!r}); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"charset_normalizer", "requests", "packaging", "msgspec", "reprorun.intake.page"} & set(
        loaded
    )
