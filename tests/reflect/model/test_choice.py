import subprocess
import sys

import pytest

from regraft.errors import RegraftError
from regraft.reflect.model.choice import open_model


def test_none_is_no_model():
    assert open_model("none", None, print) is None


@pytest.mark.parametrize(
    ("spec", "name", "said"),
    [
        ("notes.txt", None, "not a model"),
        ("models/gone.gguf", None, "Cannot read"),
        ("qwen", None, "owner/name"),
        (".", None, "Cannot read"),
        (None, "qwen", "URL"),
        ("http://", None, "needs a host"),
        ("http://127.0.0.1:port/v1", None, "not valid"),
        ("http://me:word@127.0.0.1/v1", None, "REGRAFT_API_KEY"),
    ],
)
def test_a_bad_choice_is_one_sentence(spec, name, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(RegraftError, match=said):
        open_model(spec, name, print)


def test_opening_imports_nothing_heavy():
    program = (
        "import sys; from regraft.reflect.model.choice import open_model\n"
        "for spec in (None, 'a/b', 'http://127.0.0.1/v1'): open_model(spec, None, print).close()\n"
        "print({'llama_cpp', 'openai', 'numpy', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
