import json

import pytest

import regraft
from tests.scripted_server import fenced, scripted_server

TEST_BANK = """
    import pytest

    from bank import LIMIT, Account, OverdraftError, fee


    def test_fee():
        assert (fee(200), fee(5000)) == (2, 50)


    def test_account():
        account = Account(owner="Ada")
        account.deposit(LIMIT)
        assert account.withdraw(200) == 698
        with pytest.raises(OverdraftError):
            account.withdraw(LIMIT)
"""
FEE = "def fee(amount):\n    return amount // 100\n"
ACCOUNT = """
LIMIT = 900

class Account:
    def __init__(self, owner):
        self.owner, self.balance = owner, 0

    def deposit(self, amount):
        self.balance += amount

    def withdraw(self, amount):
        if amount > self.balance:
            raise OverdraftError(amount)
        self.balance -= amount + fee(amount)
        return self.balance
"""


def what_is_asked(request):
    return fenced(FEE if "Write `fee`" in json.dumps(request) else ACCOUNT)


@pytest.mark.parametrize("files", [{}, {"bank.py": '"""Accounts."""\n'}], ids=["no module", "empty module"])
def test_the_nodes_are_added_first_and_filled_in_the_order_of_their_needs(make_repo, files):
    repo = make_repo({"tests/test_bank.py": TEST_BANK, "conftest.py": "", **files})
    with scripted_server([what_is_asked]) as server:
        result = regraft.repair(repo, model=server.url, apply=True)
    assert (result.status, result.mended) == ("repaired", 2)
    first, *_, last = (request["messages"][0]["content"] for request in server.requests)
    assert "Write `fee`," in first
    assert "def withdraw(self, value):\n        raise NotImplementedError" in last and "amount // 100" in last
    assert "NotImplemented" not in (repo / "bank.py").read_text()


def test_with_no_model_it_says_what_is_not_written(make_repo):
    result = regraft.repair(make_repo({"test_bank.py": TEST_BANK}), model="none")
    assert (result.status, result.diagnosis) == (
        "unrepaired",
        ("The tests need code that is not written yet: the module bank.",),
    )
    stub = {
        "bank.py": "def fee(amount):\n    pass\n",
        "test_bank.py": "import bank\ndef test_fee():\n    assert bank.fee(1)\n",
    }
    assert regraft.locate(make_repo(stub)).diagnosis == ("The tests need code that is not written yet: fee.",)


@pytest.mark.parametrize("importer", ["app.py", "test_app.py"])
def test_a_library_is_never_written(make_repo, importer):
    files = {"app.py": "def f():\n    return 1\n", "test_app.py": "from app import f\ndef test_f():\n    assert f()\n"}
    files[importer] = "from rare_sdk import connect\n" + files[importer]
    with scripted_server([fenced("# rare_sdk.py\ndef connect(): return 1")]) as server:
        result = regraft.repair(make_repo(files), model=server.url)
    assert (result.status, server.requests) == ("error", [])
    assert "pip install" not in result.reason


def test_a_new_module_may_not_hide_a_library(make_repo):
    files = {
        "app.py": "import colorsys\ndef f():\n    return colorsys.ONE_THIRD\n",
        "test_app.py": "from app import f\ndef test_f():\n    assert f() == 'x'\n",
    }
    answer = fenced("# colorsys.py\nONE_THIRD = 'x'") + "\n" + fenced("# app.py\nimport colorsys")
    with scripted_server([answer]) as server:
        result = regraft.repair(make_repo(files), model=server.url, max_answers=1)
    assert [refusal.reason for refusal in result.refused] == ["colorsys.py would stand in for the library colorsys"]


def test_a_small_model_is_asked_for_a_stub_beside_a_large_table(make_repo):
    code = f"TABLE = {list(range(2000))}\n\n\ndef dashed(word):\n    raise NotImplementedError\n"
    test = "from m import dashed\ndef test_it():\n    assert dashed('a_b') == 'a-b'\n"
    with scripted_server(
        [fenced("def dashed(word):\n    return word.replace('_', '-')")], models=["tiny-1b"]
    ) as server:
        result = regraft.repair(make_repo({"m.py": code, "test_m.py": test}), model=server.url)
    assert [each.proposer for each in result.operations] == ["missing"]
    assert "1999" not in server.requests[0]["messages"][0]["content"]
