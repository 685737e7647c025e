from reprorun.cluster.packing import group
from reprorun.model.cell import Cell, Needs, Options
from reprorun.model.report import Entry, Repro
from reprorun.model.task import Task

REPRO = Repro("repro.py", {}, ())


def test_variables_and_limits_do_not_part_an_environment():
    cells = [
        (Cell("3.12"), Options()),
        (Cell("3.11"), Options()),
        (Cell("3.12", env={"A": "1"}), Options(timeout=1)),
        (Cell("3.12", Needs(given=(Entry("a", "1"),))), Options()),
        (Cell("3.12"), Options(gpus=True)),
    ]
    groups = group([Task(number, REPRO, *cell) for number, cell in enumerate(cells, 1)])
    assert [[task.number for task in tasks] for tasks in groups] == [[1, 3], [2], [4], [5]]


def test_a_very_large_group_is_shared_out():
    tasks = [Task(number, REPRO, Cell("3.12"), Options()) for number in range(120)]
    assert list(map(len, group(tasks))) == [50, 50, 20]
