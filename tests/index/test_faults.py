"""An index that misbehaves costs a retry or a setup error, and the next run is right."""

import time

import pytest


def refuse(status):
    return lambda handler, _: handler.answer(status, headers={"Retry-After": "0"})


def stall(handler, _):
    time.sleep(1.5)
    handler.close_connection = True


def cut_short(handler, data):
    handler.answer(200, data[: len(data) // 2], {"Content-Length": len(data)})
    handler.close_connection = True


def tamper(handler, data):
    handler.answer(200, data.replace(b"genuine", b"forgery"))


FAULTS = {
    "429": refuse(429),
    "503": refuse(503),
    "stall": stall,
    "cut short": cut_short,
    "wrong hash": tamper,
}


@pytest.fixture
def faulty(index, monkeypatch):
    """faulty(name, times, ending) spoils that many requests whose path ends so."""
    monkeypatch.setattr("reprorun.retrying.ATTEMPTS", 2)
    monkeypatch.setenv("PIP_TIMEOUT", "1")
    index.wheel("lib", "1.0", files={"lib.py": f"print('genuine')  # {index.url}"})
    (data,) = index.files.values()

    def spoil(name, times, ending=".whl"):
        left = [None] * times

        def fault(handler):
            spoiled = handler.path.endswith(ending) and bool(left)
            if spoiled:
                left.pop()
                FAULTS[name](handler, data)
            return spoiled

        index.fault = fault

    return spoil


@pytest.mark.parametrize("name", FAULTS)
def test_a_lasting_fault_is_a_setup_error_and_a_passing_one_is_retried(run, faulty, name):
    faulty(name, 99)
    cell = run("import lib", "lib==1.0")
    assert (cell.outcome, cell.drift) == ("setup-error", ())
    faulty(name, 1)
    assert run("import lib", "lib==1.0").stdout == "genuine\n"


@pytest.mark.parametrize("name", ["503", "cut short"])
def test_a_page_that_fails_never_drops_a_pin(run_once, faulty, name):
    faulty(name, 99, "/lib/")
    assert run_once("pass", "lib==1.0").outcome == "setup-error"
    faulty(name, 1, "/lib/")
    assert run_once("import lib", "lib==1.0").stdout == "genuine\n"


def test_a_login_page_is_not_a_project_without_files(run_once, faulty, index):
    page = b"<html><form action='/login'></form></html>"
    index.fault = lambda handler: not handler.answer(200, page, {"Content-Type": "text/html"})
    assert "not a package index" in run_once("pass", "lib==1.0").reason
