import pytest

from reprorun.intake.reader import read_report

HEAD = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    f()\n    ~^^\n'


@pytest.mark.parametrize(
    ("text", "symptoms"),
    [
        (f"{HEAD}app.models.DoesNotExist: no row", ["DoesNotExist: no row"]),
        (f"{HEAD}AssertionError", ["AssertionError"]),
        (f"{HEAD}_queue.Empty", ["Empty"]),
        (
            f"{HEAD}KeyError: 1\n\nDuring handling of the above exception, another:\n\n{HEAD}OSError: x",
            ["OSError: x"],
        ),
        ("E       assert 1 == 2\n\ntest_a.py:3: AssertionError", ["AssertionError: assert 1 == 2"]),
        ("E   TypeError: no\nFAILED a.py::t - TypeError: n...", ["TypeError: no"]),
        ("/v/a.py:3: FutureWarning: soon\n  f()", ["FutureWarning: soon"]),
        ("<stdin>:1: RuntimeWarning: overflow", ["RuntimeWarning: overflow"]),
        ("It raises `ValueError: bad shape` now.", ["ValueError: bad shape"]),
        ("```python\nimport a\na.b\n# AttributeError: no b\n```", ["AttributeError: no b"]),
        ("  | ExceptionGroup: many\n  +-+---- 1 ----\n    | ValueError: 1", ["ExceptionGroup: many"]),
        ("I get a KeyError.", ["KeyError"]),
        ("It should raise a ValueError.", []),
        ("### Expected behavior\n\nA ValueError.", []),
        ("```python\ntry:\n    f()\nexcept ValueError:\n    print('segfault')\n```", []),
        ("Segmentation fault (core dumped)", ["segfault"]),
        ("Process finished with exit code 134 (interrupted by signal 6: SIGABRT)", ["abort"]),
        ("There is no segfault, only a wrong number.", []),
        (">>> jsn\nNameError: jsn\n>>> [][0]\nIndexError: x", ["IndexError: x"]),
        ("- [x] I searched for the Error\nError: none\nWarning: this is long", []),
    ],
)
def test_symptoms(text, symptoms):
    assert [str(symptom) for symptom in read_report(text).symptoms] == symptoms
