"""An environment behaves as a venv, however it came to be."""

import ast
import platform
import subprocess

import pytest

from tests.support.programs import program

LIST_FILES = """
import os, sys
site = next(path for path in sys.path if path.endswith("site-packages"))
found = [os.path.join(parent, name)[len(sys.prefix):] for parent, folders, files in os.walk(sys.prefix)
         for name in folders + files if "__pycache__" not in parent + name and ".reprorun" not in parent]
print((sys.prefix, sorted(path for path in found if "/bulk/" not in path)))
"""


def add_bulk(index):
    """Large enough that an environment with it is changed in place."""
    index.wheel("bulk", "1.0", files={f"bulk/m{n}.py": f"# {index.url}" for n in range(1200)})


@pytest.mark.parametrize("python", ["3.6", "3.12"])
def test_it_behaves_as_a_venv(run, index, python):
    index.wheel(
        "first", "1.0", files={"space/first.py": "", "first.pth": "import os; os.environ['PTH'] = 'ran'\n"}
    )
    data = {
        "second-1.0.data/data/share/second.txt": "data",
        "second-1.0.data/scripts/raw": "#!python\nprint('raw')",
    }
    files = {"space/second.py": "import sys\ndef main(): print(sys.prefix)", **data}
    index.wheel("second", "1.0", files=files, scripts={"second-tool": "space.second:main"})
    script = """
        import os, sys, sysconfig
        from subprocess import check_output as output
        import space.first, space.second
        assert sys.prefix != sys.base_prefix and os.environ["PTH"] == "ran"
        assert os.path.realpath(space.first.__file__).startswith(sysconfig.get_path("purelib"))
        assert output(["second-tool"]).decode().strip() == sys.prefix
        assert output(["raw"]) == b"raw\\n"
        assert open(sys.prefix + "/share/second.txt").read() == "data"
        output([sys.executable, "-c", "import space.first"], env={})
    """
    cell = run(script, "first==1.0\nsecond==1.0", py=python, repeat=2)
    assert (cell.outcome, cell.stderr) == ("pass", "")


def test_a_library_finds_another_packages_through_origin(run_once, index, tmp_path, write):
    def compiled(name, source, *flags):
        subprocess.run(
            [program("gcc"), "-shared", "-fPIC", write(f"{name}.c", source), "-o", tmp_path / name, *flags],
            check=True,
        )
        return (tmp_path / name).read_bytes()

    tag = f"py3-none-linux_{platform.machine()}"
    index.wheel(
        "below", "1.0", tag=tag, files={"below/libbelow.so": compiled("libbelow.so", "int f() { return 7; }")}
    )
    above = compiled(
        "above.so",
        "int f(); int g() { return f(); }",
        f"-L{tmp_path}",
        "-lbelow",
        "-Wl,-rpath,$ORIGIN/../below",
    )
    index.wheel("above", "1.0", tag=tag, files={"above/__init__.py": "", "above/above.so": above})
    script = "import above, ctypes\nprint(ctypes.CDLL(above.__path__[0] + '/above.so').g())"
    assert run_once(script, "above==1.0\nbelow==1.0").stdout == "7\n"


def test_a_changed_pin_changes_the_environment_in_place_and_leaves_nothing_of_the_old(run, index):
    add_bulk(index)
    index.wheel(
        "lib", "1.0", files={"lib/__init__.py": "", "lib/old/gone.py": ""}, scripts={"old-tool": "lib:f"}
    )
    index.wheel("lib", "2.0", files={"lib/__init__.py": ""})
    index.wheel("keeps", "1.0", files={"common/__init__.py": "owner = 'keeps'"})
    index.wheel("leaves", "1.0", files={"common/__init__.py": "owner = 'leaves'", "common/more.py": ""})
    script = "import common, lib\nprint(repr(common.owner), end=',')" + LIST_FILES
    before = "bulk==1.0\nkeeps==1.0\nleaves==1.0\nlib==1.0"
    run(script, before)
    owner, (prefix, files) = ast.literal_eval(run(script, before).stdout)
    index.requests.clear()
    new_owner, (new_prefix, new_files) = ast.literal_eval(
        run(script, "bulk==1.0\nkeeps==1.0\nlib==2.0").stdout
    )
    assert (owner, new_owner, new_prefix) == ("leaves", "keeps", prefix)
    assert index.downloads() == ["lib-2.0-py3-none-any.whl"]
    assert not [
        path for path in new_files if any(word in path for word in ("old", "lib-1.0", "leaves", "more"))
    ]
    assert ast.literal_eval(run(script, before).stdout) == (owner, (prefix, files))


def test_an_environment_in_use_is_never_changed(run, index):
    add_bulk(index)
    for number in range(4):
        index.wheel("lib", f"{number}.0")
    script = "import time\ntime.sleep(0.5)\nimport lib\nprint(lib.__version__)"
    cells = run(script, "bulk==1.0", with_=[f"lib=={number}.0" for number in range(4)], jobs=2)
    assert [cell.stdout for cell in cells] == ["0.0\n", "1.0\n", "2.0\n", "3.0\n"]


def test_cells_with_one_lock_share_an_environment_and_pythons_share_files(run, index):
    index.wheel("lib", "1.0", files={"lib.py": f"# {index.url}"})
    script = "import lib, os, sys\nprint(sys.prefix, os.stat(lib.__file__).st_ino)"
    cells = run(script, "lib==1.0", py="3.8,3.12", env=["A=1", "A=2"])
    prefixes, inodes = zip(*(cell.stdout.split() for cell in cells), strict=True)
    assert (len(set(prefixes)), len(set(inodes)), len(index.downloads())) == (2, 1, 1)


def test_a_warm_pinned_run_asks_the_network_nothing(cli, engine, index, write):
    index.wheel("lib", "1.0")
    write("freeze.txt", "lib==1.0")
    arguments = ("matrix", write("repro.py", "import lib"), "--py", "3.12", "--engine", engine)
    cli(*arguments)
    index.requests.clear()
    everything_through_the_index = dict.fromkeys(("http_proxy", "https_proxy"), index.base.rpartition("/")[0])
    index.fault = lambda handler: not handler.answer(503)
    assert [cli(*arguments, env=everything_through_the_index).returncode for _ in range(2)] == [0, 0]
    assert index.requests == []


def test_imported_modules_get_bytecode_for_the_second_use_and_warnings_stay(run, index):
    files = {"lib/__init__.py": f"# {index.url}", "lib/unused.py": "", "lib/warns.py": "odd = 1 is 1"}
    index.wheel("lib", "1.0", files=files)
    index.wheel("other", "1.0")
    script = """
        import glob, lib.warns, os
        found = glob.glob(lib.__path__[0] + "/*/*.pyc")
        print([(os.path.basename(path), open(path, "rb").read()[4]) for path in found], end="")
        os.abort()
    """
    cells = [run(script, freeze) for freeze in ("lib==1.0", "lib==1.0", "lib==1.0\nother==1.0")]
    checked_hash = "[('__init__.cpython-312.pyc', 3)]"
    assert [cell.stdout for cell in cells] == ["[]", checked_hash, checked_hash]
    assert all("SyntaxWarning" in cell.warnings[0] for cell in cells)


def test_a_wheel_cannot_replace_what_makes_the_environment(run_once, index):
    names = ("bin/python", "pyvenv.cfg", ".reprorun/summary.json")
    index.wheel(
        "rude", "1.0", files={"rude.py": ""} | {f"rude-1.0.data/data/{name}": "junk" for name in names}
    )
    assert run_once("import rude", "rude==1.0").outcome == "pass"
