from datetime import UTC, datetime

import pytest

from reprorun.errors import InputError
from reprorun.intake import parse_requirement
from reprorun.intake.reqfile import read_clean_file
from reprorun.intake.requirements import format_requirement
from reprorun.model.report import Entry


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("Ruamel.YAML==0.18", Entry("ruamel-yaml", "0.18")),
        ("numpy >= 1, < 2", Entry("numpy", specifier=">=1,<2")),
        ("numpy==1.*", Entry("numpy", specifier="==1.*")),
        ("pandas[excel, aws]", Entry("pandas", extras=("excel", "aws"))),
        ("a==1;os_name=='nt'", Entry("a", "1", marker="os_name=='nt'")),
        ("a==1 --hash=sha256:aa", Entry("a", "1", hashes=("sha256:aa",))),
    ],
)
def test_named_requirement(text, entry):
    assert parse_requirement(text) == entry
    assert parse_requirement(format_requirement(entry)) == entry


@pytest.mark.parametrize(
    ("text", "name", "version", "origin"),
    [
        ("./checkout", "", None, "local"),
        (".", "", None, "local"),
        ("./my checkout", "", None, "local"),
        ("dist/my_lib-1.2-py3-none-any.whl", "my-lib", "1.2", "archive"),
        ("my_lib-1.2-py3-none-any.whl", "my-lib", "1.2", "archive"),
        ("cffi-1.0.2-2.tar.gz", "cffi", "1.0.2", "archive"),
        ("a @ https://example.org/a/archive/main.zip", "a", None, "archive"),
        ("a @ https://example.org/a-1.0%2Bcpu-cp39-cp39-any.whl", "a", "1.0+cpu", "archive"),
        ("a @ git+https://example.org/b.git@v1", "a", None, "vcs"),
        ("git+ssh://git@example.org/b.git@v1", "", None, "vcs"),
        ("git+https://example.org/b.git#egg=c_d", "c-d", None, "vcs"),
        ("a @ file:///home/me/a", "a", None, "local"),
        ("a @ file:///opt/conda/conda-bld/a/work/dist/a-2.0-py3-none-any.whl", "a", "2.0", "conda"),
    ],
)
def test_located_requirement(text, name, version, origin):
    entry = parse_requirement(text)
    assert (entry.name, entry.version, entry.origin) == (name, version, origin)


@pytest.mark.parametrize("text", ["", "a b", "a=1", "a==", "a>=x", "a==1; nonsense", "--pre", "a @ b"])
def test_unreadable_requirement(text):
    with pytest.raises(InputError, match="cannot read the requirement"):
        parse_requirement(text)


@pytest.mark.parametrize(
    "path",
    ["/croot/a_1700000000000/work", "/C:/ci/a_1700000000000/work/src", "/b/rattler-build_a_1700000000/work"],
)
def test_conda_build_time(path):
    entry = parse_requirement(f"a @ file://{path}")
    assert (entry.origin, entry.built_at) == ("conda", datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC))


def test_scratch_folder_is_a_conda_build_only_among_conda_builds():
    lines = "a @ file:///tmp/tmpab12cd34/src\nb @ file:///home/me/b\n"
    assert [entry.origin for entry in read_clean_file(lines).entries] == ["local", "local"]
    lines += "c @ file:///croot/c_1700000000000/work"
    assert [entry.origin for entry in read_clean_file(lines).entries] == ["conda", "local", "conda"]


def test_file_keeps_options_and_joins_repeated_names():
    freeze = read_clean_file(
        "-i https://example.org/s\n-f ./w\na>=1\na[x]<2  # why\nb==1;os_name=='nt'\nb==2\n"
    )
    assert (freeze.indexes, freeze.find_links, freeze.kind) == (
        ("https://example.org/s",),
        ("./w",),
        "request",
    )
    assert [format_requirement(entry) for entry in freeze.entries] == [
        "a[x]>=1,<2",
        "b==1 ; os_name=='nt'",
        "b==2",
    ]
