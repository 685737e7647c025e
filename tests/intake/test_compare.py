from reprorun.intake import diff_document, diff_freezes
from reprorun.intake.reqfile import read_clean_file


def test_kinds_of_change():
    good = read_clean_file(
        "Same_Name==1\nv==1\ngone==1\nsp==1.0\ncu==1+cu1\nc==1\ng @ git+https://example.org/g@a"
    )
    bad = read_clean_file(
        "same-name==1\nv==2\nnew==1\nsp==1.0.0\ncu==1\nc @ file:///croot/c/work\ng @ git+https://example.org/g@b"
    )
    changes = diff_freezes(good, bad)
    assert {change.name: change.kind for change in changes} == {
        "c": "source",
        "cu": "source",
        "g": "version",
        "gone": "removed",
        "new": "added",
        "sp": "spelling",
        "v": "version",
    }
    assert [change.name for change in changes if not change.versions_known] == ["c", "g"]
    assert diff_document(changes)["changes"][3].items() >= {"name": "gone", "good": "1", "bad": None}.items()
