import subprocess
import sys

import pytest

import regraft
from tests.repos import commit, edit
from tests.repos import regraft as run

FILES = {
    "shop/__init__.py": "",
    "shop/prices.py": """
        RATE = 20

        def net(x):
            return x  # as it is

        def gross(x):
            return net(x) + RATE

        def label():
            return open("label.txt").read()

        class Cart:
            def __len__(self):
                return 0
    """,
    "shop/web.py": """
        ROUTES = []

        @ROUTES.append
        def home():
            return "home"
    """,
    "label.txt": "a",
    "notes.md": "a",
    "tests/conftest.py": """
        import pytest
        from shop.prices import Cart

        @pytest.fixture
        def cart():
            return Cart()
    """,
    "tests/test_prices.py": """
        from shop.prices import gross, label, net

        def test_net():
            assert net(1) == 1

        class TestGross:
            def test_it(self):
                assert gross(1) == 21

        def test_label():
            assert label()

        def test_cart(cart):
            assert not len(cart)
    """,
    "tests/test_web.py": "from shop import web\n\ndef test_routes():\n    assert web.ROUTES[0]()\n",
}
PRICES = "tests/test_prices.py"


@pytest.fixture
def repo(make_repo):
    repo = make_repo(FILES)
    commit(repo)
    return repo


@pytest.mark.parametrize(
    ("path", "old", "new", "tests"),
    [
        ("shop/prices.py", "return x ", "return +x ", [f"{PRICES}::TestGross::test_it", f"{PRICES}::test_net"]),
        ("shop/prices.py", "= 20", "= 21", [f"{PRICES}::TestGross::test_it"]),
        ("shop/prices.py", "# as it is", "# unchanged", []),
        ("shop/prices.py", "\n", "\r\n", []),
        ("shop/prices.py", "return 0", "return 1", [f"{PRICES}::test_cart"]),
        ("shop/prices.py", "def net(x):\n    return x", "def plain(x):\n    return x", [PRICES, "tests/test_web.py"]),
        ("shop/web.py", '"home"', "None", ["tests/test_web.py"]),
        ("label.txt", "a", "b", [f"{PRICES}::test_label"]),
        (PRICES, "net(1) == 1", "net(2) == 2", [f"{PRICES}::test_net"]),
    ],
)
def test_a_change_reaches_its_tests(repo, path, old, new, tests):
    edit(repo, path, old, new)
    assert list(regraft.affected(repo).tests) == tests


def test_an_earlier_commit_a_new_file_and_a_file_that_no_code_names(repo):
    edit(repo, "shop/prices.py", "= 20", "= 21")
    commit(repo)
    (repo / "tests/test_new.py").write_text("def test_new():\n    pass\n")
    edit(repo, "notes.md", "a", "b")
    assert regraft.affected(repo).tests == ("tests/test_new.py",)
    found = regraft.affected(repo, since="HEAD~1")
    assert "shop.prices.RATE" in found.changed and "shop.prices.gross" in found.nodes
    assert found.unfollowed == ("notes.md",)


def test_pytest_takes_the_output_from_any_folder(repo):
    edit(repo, "shop/prices.py", "= 20", "= 21")
    listed = run(repo / "tests", "affected")
    assert "shop.prices.RATE" in listed.stderr
    command = [sys.executable, "-m", "pytest", "-o", f"pythonpath='{repo}'", *listed.stdout.splitlines()]
    assert "1 failed in" in subprocess.run(command, cwd=repo / "tests", capture_output=True, text=True).stdout


def test_there_must_be_a_commit_to_compare_with(repo, make_repo):
    with pytest.raises(regraft.RegraftError, match="no commit 'nowhere'"):
        regraft.affected(repo, since="nowhere")
    with pytest.raises(regraft.RegraftError, match="no git repository"):
        regraft.affected(make_repo(FILES, "other"))
