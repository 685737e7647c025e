"""Each entry of a freeze is installed as pinned, or is in the drift with its reason."""

import platform

import pytest

LINUX = f"manylinux2014_{platform.machine()}"
LARGE = 20_000_000


def test_exact_pins_stay_when_yanked_or_in_conflict(plan, index):
    index.wheel("app", "1.0", requires=["lib>=2", "old (>=1.7.*)"])
    index.wheel("lib", "1.0", yanked=True)
    index.wheel("lib", "2.0")
    index.wheel("old", "1.9")
    planned = plan("app==1.0\nlib==1.0\nold==1.9")
    assert (planned.packages, planned.drift) == ({"app": "1.0", "lib": "1.0", "old": "1.9"}, ())


def test_a_plan_downloads_no_wheel(plan, index):
    index.wheel("app", "1.0")
    index.sdist("lib", "1.0")
    assert plan("app==1.0\nlib==1.0").pending == ("lib",)
    assert index.downloads() == []


def test_a_pin_moves_to_the_nearest_release_that_this_python_can_have(plan, index):
    for version in ("1.0", "1.1"):
        index.wheel("lib", version)
    index.wheel("lib", "1.2", yanked=True)
    index.wheel("lib", "1.3rc1")
    for version in ("2.0", "2.1"):
        index.wheel("lib", version, python=">=3.99")
    planned = plan("lib==2.1")
    assert planned.departures == {"lib": ("moved", "1.1")}
    assert "needs Python >=3.99" in planned.why["lib"]
    assert "--exact" in plan("lib==2.1", exact=True).reason
    assert "never moves" in plan("lib==1.0", with_="lib==2.1").reason


def test_a_long_build_is_not_started_but_a_short_one_is(plan, index):
    for name, size in (("big", LARGE), ("small", 100_000)):
        index.wheel(name, "0.0.1")
        index.wheel(name, "1.0", tag=f"cp38-cp38-{LINUX}", size=size)
        index.sdist(name, "1.0")
        index.wheel(name, "1.1", tag=f"cp38-cp38-{LINUX}", size=size)
        index.wheel(name, "1.2", tag=f"cp312-cp312-{LINUX}", size=size)
    planned = plan("big==1.0\nsmall==1.0")
    assert (planned.departures, planned.pending) == ({"big": ("moved", "1.2")}, ("small",))


def test_packages_locked_together_move_together(plan, index):
    for number, python in ((1, "cp38"), (2, "cp38"), (3, "cp312"), (4, "cp312")):
        index.wheel("core", f"{number}.0", tag=f"{python}-{python}-{LINUX}", size=LARGE)
        index.wheel("front", f"{number}.5", requires=[f"core=={number}.0", f"util>={number}"])
        index.wheel("util", f"{number}.0")
    index.wheel("bystander", "1.0", requires=["core<2"])
    index.wheel("bystander", "2.0")
    planned = plan("core==1.0\nfront==1.5\nutil==1.0\nbystander==1.0")
    assert planned.packages == {"core": "3.0", "front": "3.5", "util": "3.0", "bystander": "1.0"}
    assert {kind for kind, _ in planned.departures.values()} == {"moved"}
    assert "bystander 1.0 asks for core<2, and gets 3.0." in planned.notes
    assert plan("core==3.0\nfront==3.5\nutil==4.0", with_="front==4.5").departures == {
        "core": ("moved", "4.0")
    }


def test_conda_build_paths_get_the_version_of_their_time(plan, index):
    for name in ("dated", "undated"):
        for version, day in (("1.0", "2021-01-01"), ("2.0", "2022-01-01"), ("3.0", "2023-01-01")):
            index.wheel(name, version, day=day)
    index.wheel("dated", "1.1", day="2022-02-01")
    index.wheel("pinned", "1.0", day="2023-06-01")
    planned = plan(
        """
        dated @ file:///home/conda/feedstock_root/build_artifacts/dated_1650000000000/work
        undated @ file:///home/conda/feedstock_root/build_artifacts/undated/work
        pinned==1.0
        """
    )
    assert planned.departures == {"dated": ("inferred", "2.0"), "undated": ("inferred", "3.0")}
    assert any("C libraries differ" in note for note in planned.notes)


def test_a_local_build_comes_from_the_users_indexes_or_is_substituted(plan, index, serve, monkeypatch):
    index.wheel("tensor", "1.9.0")
    assert plan("tensor==1.9.0+cu111").departures == {"tensor": ("substituted", "1.9.0")}
    extra = serve()
    extra.wheel("tensor", "1.9.0+cu111")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.url)
    planned = plan("tensor==1.9.0+cu111")
    assert (planned.packages, planned.drift) == ({"tensor": "1.9.0+cu111"}, ())


@pytest.mark.parametrize(
    ("line", "name", "reason"),
    [
        ("pyobjc-framework-Cocoa==1.0", "pyobjc-framework-cocoa", "macOS"),
        ("pywin32==1.0", "pywin32", "Windows"),
        ("conda==1.0", "conda", "conda's own"),
        ("python-apt==1.0", "python-apt", "distribution"),
        ("mine @ file:///home/me/mine", "mine", "reporter's machine"),
        ("-e git+https://example.org/mine.git@abc123#egg=mine", "mine", "--allow-urls"),
        ("mine==1.0 ; sys_platform == 'win32'", "mine", "marker"),
        ("mine==7.0", "mine", "has no mine 7.0"),
    ],
)
def test_what_does_not_belong_is_dropped_and_no_stranger_stands_in(plan, index, line, name, reason):
    index.wheel(name, "1.0")
    index.wheel("app", "1.0", requires=[name])
    planned = plan(f"app==1.0\n{line}")
    assert (planned.packages, planned.departures) == ({"app": "1.0"}, {name: ("dropped", None)})
    assert reason in planned.why[name]


def test_a_release_with_wheels_for_other_systems_only_is_dropped(plan, index):
    index.wheel("native", "1.0", tag="cp312-cp312-win_amd64")
    assert "no wheel for Linux" in plan("native==1.0").why["native"]


def test_a_freezes_urls_and_indexes_are_used_only_when_allowed(plan, index, serve):
    stranger = serve()
    url = stranger.wheel("linked", "1.0", requires=["lib"])
    stranger.wheel("listed", "1.0")
    index.wheel("lib", "1.0")
    freeze = f"--extra-index-url {stranger.url}\nlinked @ {url}\nlisted==1.0"
    assert plan(freeze).packages == {}
    assert stranger.requests == []
    assert plan(freeze, allow_urls=True).packages == {"lib": "1.0", "linked": "1.0", "listed": "1.0"}


def test_a_freeze_never_reads_this_machines_files(plan, index, tmp_path):
    index.wheel("local", "1.0")
    ((filename, data),) = index.files.items()
    index.projects.clear()
    (tmp_path / filename).write_bytes(data)
    freeze = f"--find-links {tmp_path.as_uri()}\nlocal @ {(tmp_path / filename).as_uri()}"
    assert plan(freeze, allow_urls=True).packages == {}


def test_a_version_typed_short_means_its_series(plan, index):
    for version, day in (("1.26.0", "2023-09-01"), ("1.26.4", "2024-02-01"), ("1.26.9", "2025-01-01")):
        index.wheel("numpy", version, day=day)
    index.wheel("pandas", "2.2.1", day="2024-03-01")
    assert plan("Versions: numpy 1.26, pandas 2.2.1").departures == {"numpy": ("inferred", "1.26.4")}


def test_a_locked_package_follows_however_far_it_must(plan, index):
    for number in range(1, 60):
        python = "cp312" if number == 59 else "cp38"
        index.wheel("core", f"{number}.0", tag=f"{python}-{python}-{LINUX}", size=LARGE)
        index.wheel("front", f"{number}.0", requires=[f"core=={number}.0"])
    assert plan("core==9.0\nfront==9.0").packages == {"core": "59.0", "front": "59.0"}


def test_an_ambiguous_name_is_dropped_only_beside_conda(plan, index):
    index.wheel("mamba", "1.0")
    assert plan("mamba==1.0").packages == {"mamba": "1.0"}
    assert plan("mamba==1.0\nconda==4.0").packages == {}
