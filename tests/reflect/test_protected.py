import pytest

from regraft.asg.graph import graph_of
from regraft.asg.source import Source
from regraft.reflect.protected import Protected
from regraft.sandbox import outcome


def protected(files, collected, **options):
    graph = graph_of(Source(path, code.encode()) for path, code in files.items())
    results = (outcome.TestResult(f"{collected}::test_it", "failed", file=collected),)
    found = Protected(graph, outcome.Outcome(results, 0, **options))
    return {path for path in files if path in found} - {collected}


@pytest.mark.parametrize(("folder", "paths"), [("unit_tests", ()), ("suite", ("./suite/",))])
def test_helpers_among_the_tests_are_tests(folder, paths):
    files = {
        "postage.py": "",
        f"{folder}/__init__.py": "",
        f"{folder}/reference.py": "from . import tables",
        f"{folder}/tables.py": "from . import reference",
        f"{folder}/test_it.py": "import postage\nfrom . import reference",
    }
    assert protected(files, f"{folder}/test_it.py", test_paths=paths) == files.keys() - {
        "postage.py",
        f"{folder}/test_it.py",
    }


def test_code_that_only_tests_import_is_still_code():
    files = {"pkg/__init__.py": "", "pkg/core.py": "", "pkg/test_it.py": "from pkg import core"}
    assert protected(files, "pkg/test_it.py", test_paths=("pkg",), test_patterns=("*.py",)) == set()


def test_a_helper_beside_the_code_is_known_by_its_name_or_its_imports():
    files = {
        "shop.py": "",
        "testutils.py": "",
        "fakes.py": "import pytest",
        "test_it.py": "import shop, testutils, fakes",
    }
    assert protected(files, "test_it.py") == {"testutils.py", "fakes.py"}
    assert protected(files | {"shop.py": "from fakes import *"}, "test_it.py") == {"testutils.py"}


def test_a_file_that_python_files_names_is_a_test_even_if_it_was_not_run():
    files = {"shop.py": "", "check_a.py": "import shop", "more/check_b.py": ""}
    assert protected(files, "check_a.py", test_patterns=("check_*.py",)) == {"more/check_b.py"}
