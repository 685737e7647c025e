import pytest


@pytest.mark.parametrize(
    ("script", "options", "status", "reason"),
    [
        ("pass", {}, "same", "passes on both ends"),
        ("1 / 0", {}, "same", "both ends show the same failure"),
        ("print(lib.V)", {}, "same", "--expect or --check"),
        ("import warnings\nif lib.V == '2': warnings.warn('going')", {}, "same", "'UserWarning: going'"),
        ("assert lib.V == '2', 'old'", {}, "inconclusive", "swap them"),
        ("raise (KeyError if lib.V == '1' else OSError)", {}, "inconclusive", "in another way (KeyError"),
        ("print('start')\nraise SystemExit(lib.V == '2')", {}, "inconclusive", "only exits with a status"),
        ("assert lib.V == '1', 'new'", {"expect": "other"}, "inconclusive", "not with the text of --expect"),
        ("import unlisted", {}, "inconclusive", "could not be set up"),
    ],
)
def test_the_search_does_not_begin(publish, bisect, script, options, status, reason):
    publish("lib", "1 2")
    result = bisect(f"import lib\n{script}", "lib==1", "lib==2", **options)
    assert (result.status, result.probes, result.culprits) == (status, (), ())
    assert reason in result.reason


def test_a_changed_pin_that_had_to_move_does_not_make_the_ends_the_same(publish, bisect):
    publish("lib", "1")
    publish("lib", "2", "raise ValueError", python=">=4")
    result = bisect("import lib", "lib==1", "lib==2")
    assert result.status == "inconclusive"
    assert [(each.name, each.good, each.bad) for each in result.suspects] == [("lib", "1", "2")]


def test_a_package_that_we_dropped_is_not_blamed(publish, bisect):
    publish("speedup", "1")
    script = "import importlib.util\nassert importlib.util.find_spec('speedup'), 'slow path'"
    result = bisect(script, "speedup==1", "speedup==2")
    assert (result.status, result.culprits) == ("inconclusive", ())
    assert "speedup could not be installed" in result.reason
