"""What no pin settles."""

import pytest


def header(*requirements):
    return f"# /// script\n# dependencies = {list(requirements)}\n# ///\n"


@pytest.fixture
def yearly(index):
    def publish(name, **options):
        for number in (1, 2, 3):
            index.wheel(name, f"{number}.0", day=f"202{number}-01-01", **options)

    return publish


def test_what_linux_needs_is_added_as_of_the_freezes_own_date(plan, index, yearly):
    requires = [
        "cuda; platform_system == 'Linux'",
        "metal; sys_platform == 'darwin'",
        "docs; extra == 'docs'",
    ]
    index.wheel("tensor", "1.0", day="2022-06-01", requires=[*requires, "backport; python_version < '3.9'"])
    for name in ("cuda", "metal", "docs", "backport", "setuptools"):
        yearly(name)
    assert plan("tensor==1.0").departures == {"cuda": ("added", "2.0")}
    assert plan("tensor==1.0", py="3.8").departures == dict.fromkeys(
        ("cuda", "backport", "setuptools"), ("added", "2.0")
    )
    assert plan("tensor==1.0", as_of="2021-06-01").departures == {"cuda": ("added", "1.0")}


def test_an_addition_agrees_with_the_pins_and_may_be_later_than_the_freeze(plan, index, yearly):
    yearly("base")
    index.wheel("app", "1.0", day="2022-06-01", requires=["plugin", "late>=3"])
    index.wheel("plugin", "1.0", day="2021-01-01", requires=["base"])
    index.wheel("plugin", "2.0", day="2022-01-01", requires=["base>=2"])
    yearly("late")
    assert plan("app==1.0\nbase==1.0").packages == {
        "app": "1.0",
        "base": "1.0",
        "plugin": "1.0",
        "late": "3.0",
    }


def test_requirements_resolve_to_today_or_a_date_with_no_drift(plan, index, yearly):
    yearly("lib")
    index.wheel("lib", "4.0rc1", day="2024-01-01")
    index.wheel("lib", "3.1", day="2023-06-01", yanked=True)
    index.wheel("app", "1.0", requires=["lib"])
    planned = plan(None, header("app==1.0"))
    assert (planned.packages, planned.drift) == ({"app": "1.0", "lib": "3.0"}, ())
    assert plan(None, header("app==1.0"), as_of="2022-01-01").packages["lib"] == "2.0"
    assert plan(None, header("app==1.0"), as_of="2021-12-31").packages["lib"] == "1.0"
    index.wheel("lib", "5.0", day="2025-01-01")
    assert plan(None, header("app==1.0")).packages["lib"] == "5.0"


def test_it_backtracks_and_follows_extras(plan, index, yearly):
    yearly("shared")
    yearly("speedup")
    for number in (1, 2, 3):
        requires = [f"shared=={number}.0", "speedup; extra == 'fast'", "left[fast]; extra == 'all'"]
        index.wheel("left", f"{number}.0", requires=requires)
    index.wheel("right", "1.0", requires=["shared<2"])
    assert plan(None, header("left[all]", "right")).packages == {
        "left": "1.0",
        "right": "1.0",
        "shared": "1.0",
        "speedup": "3.0",
    }
    assert "conflict" in plan(None, header("left>=2", "right")).reason


def test_imports_are_the_last_resort_and_optional_ones_stay_out(plan, index):
    for name in ("pyyaml", "ujson"):
        index.wheel(name, "1.0")
    script = "import os, yaml\ntry:\n    import ujson\nexcept ImportError:\n    pass"
    assert plan(None, script).packages == {"pyyaml": "1.0"}


def test_a_given_package_that_provides_an_import_replaces_the_guess(plan, index):
    index.wheel("opencv-python", "1.0", files={"cv2/__init__.py": ""})
    index.wheel("opencv-python-headless", "1.0", files={"cv2/__init__.py": ""})
    assert plan(None, "import cv2", with_="opencv-python-headless==1.0").packages == {
        "opencv-python-headless": "1.0"
    }
    assert plan(None, "import cv2", with_="opencv-python-headless").packages == {
        "opencv-python-headless": "1.0"
    }


def test_a_given_range_means_todays_newest(plan, index, yearly):
    yearly("lib")
    assert plan("lib==1.0", with_="lib<4").packages == {"lib": "3.0"}
    assert "has no lib>=9" in plan("lib==1.0", with_="lib>=9").reason
    assert "not on the index" in plan("lib==1.0", with_="nothing").reason


def test_a_partial_listing_is_completed_with_the_scripts_imports(plan, index, yearly):
    yearly("numpy")
    yearly("pandas")
    planned = plan("I have pandas 2.0.0 here.", "import pandas, numpy")
    assert planned.departures == {"numpy": ("added", "2.0")}


def test_a_release_from_an_index_without_dates_does_not_pass_for_old(plan, index, yearly, serve, monkeypatch):
    yearly("lib")
    undated = serve(as_html=True)
    for name, version in (("lib", "3.0+cpu"), ("lib", "9.0"), ("private", "1.0")):
        undated.wheel(name, version)
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", undated.url)
    index.wheel("app", "1.0", day="2022-06-01", requires=["lib", "private"])
    planned = plan("app==1.0")
    assert planned.packages == {"app": "1.0", "lib": "2.0", "private": "1.0"}
    assert "gives no dates" in planned.why["private"]


def test_a_headers_exclude_newer_is_its_date(plan, yearly):
    yearly("lib")
    script = '# /// script\n# dependencies = ["lib"]\n# [tool.uv]\n# exclude-newer = "2022-06-01T00:00:00Z"\n# ///\n'
    assert plan(None, script).packages == {"lib": "2.0"}
