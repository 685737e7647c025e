from datetime import date

from reprorun.render import render_night
from tests.render.samples import night


def test_what_is_new_comes_first_with_its_blame():
    text = render_night(night(), "markdown")
    order = (
        "1 cell newly failed.",
        "markupsafe 2.1.0 broke it",
        "| markupsafe | 2.0.1 | 2.1.0 |",
        "| idna | 3.6 | 3.7 |",
        "Fixed",
        "Failed 12 times in a row.",
        "fetch on 3.11.9 (cell 6): The script opened a connection.",
        "steady-7",
    )
    places = [text.index(each) for each in order]
    assert places == sorted(places)


def test_strips_end_with_this_night():
    rows = {line.split()[1]: line.split()[-1] for line in render_night(night(), "table").split("\n")[3:11]}
    assert rows["templates"] == ".............x"
    assert rows["plots"] == "----------x.xx"


def test_a_first_night_has_no_strips_and_a_replay_names_its_day():
    text = render_night(night(past=(), as_of=date(2022, 3, 1)), "table")
    assert "as of 2022-03-01" in text
    assert "nights" not in text.lower()


def test_only_a_new_failure_fails_the_night():
    cells = night().cells
    assert [night(cells=some).exit_status for some in (cells, cells[1:], cells[1:5])] == [1, 3, 0]


def test_an_outage_is_not_good_news():
    assert "No cell ran." in render_night(night(cells=night().cells[5:6]), "table")
