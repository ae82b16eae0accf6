"""With real pip, and stand-ins for the packages in a folder."""

import subprocess
import tomllib
import zipfile
from pathlib import Path

import pytest

from regraft.errors import RegraftError
from regraft.reflect.model import runtime
from regraft.reflect.model.health import describe_llama


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "is_installed", lambda: False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    return tmp_path


def make_wheel(folder, name, version):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        about = f"{name}-{version}.dist-info"
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/RECORD", "")
        wheel.writestr(f"{name}.py", "")


@pytest.mark.parametrize(("compiler", "words"), [("true", "Building"), ("no-such-compiler", "no C++ compiler")])
def test_it_is_set_up_once_in_the_cache(wheels, monkeypatch, compiler, words):
    monkeypatch.setenv("CXX", compiler)
    make_wheel(wheels, "llama_cpp_python", runtime.VERSION)
    make_wheel(wheels, "diskcache", "5")
    assert "when first needed" in describe_llama()
    said = []
    folder = runtime.set_up(said.append)
    assert (folder / "llama_cpp_python.py").is_file() and folder.is_relative_to(wheels / "cache") and words in said[0]
    monkeypatch.setattr(subprocess, "Popen", None)
    assert runtime.set_up(said.append) == folder and len(said) == 1
    monkeypatch.setenv("CMAKE_ARGS", "-DGGML_CUDA=on")
    assert not runtime.is_ready()


def test_with_no_compiler_and_no_wheel_it_says_what_to_install(wheels, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(RegraftError, match=r"Install a C\+\+ compiler"):
        runtime.set_up(print)
    assert not runtime.is_ready()


def test_only_the_extra_needs_a_compiler_and_it_has_the_same_version():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"]["embedded"] == [f"llama-cpp-python=={runtime.VERSION}"]
    assert not any("llama" in name for name in project["dependencies"])
