import string

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regraft.sandbox.masking import Mask
from regraft.sandbox.observing import observed
from regraft.sandbox.secrets import is_secret
from regraft.sandbox.session import Trial

SECRET = "made-up-5f1c9e0b7a-qwertzuiop"
FROM_WINDOWS = {"app/.env.local": f'export A="{SECRET}"\r\n'.encode("utf-16")}
SHOWS_IT = """
    import pytest
    from m import load, sign

    @pytest.mark.parametrize("value", [load()])
    def test_it(value):
        assert sign(value) == value[:14].upper() + "x" * 300
"""


def everything_said(sandbox):
    outcome = observed(sandbox, {})
    (test,) = [result.id for result in outcome.failing]
    (sampled,) = sandbox.try_each({}, outcome, [Trial({}, (test,), (), {"m.py": {1: "sign"}})])
    assert sampled[0].failure.error == "AssertionError"
    return msgspec.json.encode([outcome, sampled, sandbox.watch({}, test, "m.py", 1, 2, known=outcome)]).decode()


@pytest.mark.parametrize(
    ("files", "load", "variables"),
    [
        ({".env": f"ANY={SECRET}\n"}, "open('.env').read().strip()[4:]", ()),
        (FROM_WINDOWS, "open('app/.env.local', encoding='utf-16').read()[10:39]", ()),
        ({"config.json": f'{{"api_key": "{SECRET}"}}'}, "json.load(open('config.json'))['api_key']", ()),
        ({}, "os.environ['PLAIN']", ("PLAIN",)),
    ],
    ids=["env file", "env file from Windows", "settings", "allowed variable"],
)
def test_no_part_of_a_secret_leaves_the_sandbox(open_sandbox, monkeypatch, files, load, variables):
    monkeypatch.setenv("PLAIN", SECRET if variables else "")
    code = f"def sign(text):\n    return 'Bearer ' + text\nimport json, os\ndef load():\n    return {load}\n"
    said = everything_said(open_sandbox({**files, "m.py": code, "test_m.py": SHOWS_IT}, variables=variables)).lower()
    assert "bearer ***" in said
    assert not any(part in said for part in ("5f1c9e", "qwertz"))


def test_a_value_under_a_secret_like_name_is_masked_unless_the_code_spells_it(open_sandbox):
    test = (
        "def test_it():\n    api_key, password = open('data').read(), 'correct4horse'\n    assert api_key == password\n"
    )
    (result,) = open_sandbox({"data": SECRET, "test_m.py": test}).run({}).results
    assert result.failure.compared == ("'***'", "'correct4horse'")
    assert "5f1c" not in repr(result)


@given(st.text(string.ascii_letters + string.digits, min_size=10), st.text(" ,'[]"), st.integers(0, 5))
def test_a_secret_is_masked_wherever_it_stands_and_the_rest_stays(secret, around, cut):
    part = secret[min(cut, len(secret) - 10) :]
    assert Mask([secret], "").text(f"{around}{part}{around}") == f"{around}***{around}"


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("OPENAI_API_KEY", "x", True),
        ("MYSQL_PWD", "x", True),
        ("STRIPE", "sk_live_51HxT2bK9qLm3ZpWv8", True),
        ("DATABASE_URL", "postgres://al:pw@db/shop", True),
        ("DATABASE_URL", "sqlite:///shop.db", False),
        ("KEYBOARD", "de", False),
        ("SHOP_REGION", "eu", False),
    ],
)
def test_what_counts_as_secret(name, value, secret):
    assert is_secret(name, value) is secret
