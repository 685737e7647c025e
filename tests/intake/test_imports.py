import pytest

from reprorun.intake.imports import command_for, third_party_imports


def packages(source):
    return [found.package + "?" * found.optional for found in third_party_imports([source], local={"mine"})]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import imp, distutils.core, tomllib, annotationlib, mine\nfrom . import a", []),
        ("import yaml, PIL.Image\nfrom sklearn.svm import SVC", ["pyyaml", "pillow", "scikit-learn"]),
        (
            "from google import protobuf\nfrom google.cloud import storage",
            ["protobuf", "google-cloud-storage"],
        ),
        (
            "import azure.storage.blob, zope.interface, ruamel.yaml",
            ["azure-storage-blob", "zope-interface", "ruamel-yaml"],
        ),
        ("try:\n    import aa\nexcept ImportError:\n    pass\nif x:\n    import bb", ["aa?", "bb?"]),
        ("try:\n    import aa\n    aa.f()\nexcept Exception as error:\n    print(error)", ["aa"]),
        ("def f():\n    import aa\nif __name__ == '__main__':\n    import bb", ["aa", "bb"]),
        ("import importlib\nm = importlib.import_module('aa.b')", ["aa"]),
        (
            'import aa; import bb\n"""\nimport cc\n"""\nfrom dd import (\n  e,\n)\nprint "old"',
            ["aa", "bb", "dd"],
        ),
        ("def f[T](x: T):\n    import aa\nlazy import bb", ["aa", "bb"]),
    ],
)
def test_third_party_imports(source, expected):
    assert packages(source) == expected


@pytest.mark.parametrize(
    ("source", "is_test"),
    [
        ("def test_a():\n    assert 1", True),
        ("class TestA:\n    def test_a(self): ...", True),
        ("def test_a():\n    assert 1\ntest_a()", False),
        ("def test_a(): ...\nif __name__ == '__main__':\n    run()", False),
        ("print('def test_a():')", False),
    ],
)
def test_only_uncalled_tests_run_under_pytest(source, is_test):
    assert ("pytest" in command_for("bug.py", source)) == is_test
