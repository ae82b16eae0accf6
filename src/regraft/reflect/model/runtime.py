"""llama.cpp itself. Unless it was installed with regraft, it is set up in the cache when it is first needed."""

import atexit
import hashlib
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path

import platformdirs

from regraft.errors import RegraftError
from regraft.reflect.model.cores import thread_count

# The decoder calls llama.cpp's C API, which changes between releases.
VERSION = "0.3.38"
# Of what it imports, regraft has all but diskcache.
_PACKAGES = (f"llama-cpp-python=={VERSION}", "diskcache")
_MAKERS_WHEELS = "https://abetlen.github.io/llama-cpp-python/whl/"
_BUILT = re.compile(r"\s*\[(?:(\d+)/(\d+)| *(\d+)%)\] ")
_STEP_PERCENT = 20


def is_installed() -> bool:
    return any(found.version == VERSION for found in distributions(name="llama-cpp-python"))


def folder() -> Path:
    """Each set of build options has its own, so that CMAKE_ARGS for a GPU takes effect."""
    options = hashlib.sha256(os.fsencode(os.environ.get("CMAKE_ARGS", ""))).hexdigest()[:8]
    return _builds() / f"{VERSION}-{platform.machine()}-{options}"


def is_ready() -> bool:
    return is_installed() or folder().is_dir()


def has_compiler() -> bool:
    # macOS has a stand-in for it, which only offers to install one.
    compiler = shutil.which(os.environ.get("CXX") or "c++")
    return bool(compiler and not subprocess.run([compiler, "--version"], capture_output=True).returncode)


def set_up(notify: Callable[[str], None]) -> Path | None:
    """The folder to import it from, or None if it needs none. Waits for a set-up that is under way."""
    if is_installed():
        return None
    from filelock import FileLock

    target = folder()
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(target.name + ".lock")):
        if not target.is_dir():
            staging = target.with_name(target.name + ".partial")
            shutil.rmtree(staging, ignore_errors=True)
            (_build if has_compiler() else _download)(staging, notify)
            staging.rename(target)
    return target


def remove_built() -> None:
    shutil.rmtree(_builds(), ignore_errors=True)


def _builds() -> Path:
    return platformdirs.user_cache_path("regraft") / "llama.cpp"


def _build(staging: Path, notify: Callable[[str], None]) -> None:
    notify("Building llama.cpp for this machine, once. This takes a few minutes.")
    include = f"--config-settings=cmake.define.CMAKE_PROJECT_INCLUDE={Path(__file__).with_name('build.cmake')}"
    if problem := _install(staging, [include, "--no-cache-dir", *_PACKAGES], notify):
        raise RegraftError(f"llama.cpp could not be built ({problem}). Try again, or give --model a server or none.")


def _download(staging: Path, notify: Callable[[str], None]) -> None:
    notify("There is no C++ compiler, so a ready-made llama.cpp is downloaded from its Python binding's maker, once.")
    index = _MAKERS_WHEELS + ("metal" if sys.platform == "darwin" else "cpu")
    if problem := _install(staging, ["--only-binary=:all:", f"--extra-index-url={index}", *_PACKAGES], notify):
        cure = "`xcode-select --install`" if sys.platform == "darwin" else "`sudo apt install g++` or its like"
        raise RegraftError(
            f"No ready-made llama.cpp could be had ({problem}). Install a C++ compiler with {cure}, and run again. "
            "--model none and a server's URL need no compiler."
        )


def _install(staging: Path, arguments: list[str], notify: Callable[[str], None]) -> str:
    """What went wrong, if anything."""
    process = subprocess.Popen(
        # -P and another folder keep the user's repo, which may have a pip.py, off the import path.
        [
            sys.executable,
            "-P",
            "-m",
            "pip",
            "install",
            "-v",
            "--no-deps",
            "--no-input",
            f"--target={staging}",
            *arguments,
        ],
        cwd=staging.parent,
        env={
            "CMAKE_BUILD_PARALLEL_LEVEL": str(thread_count()),
            **os.environ,
            "PIP_USER": "0",
            "PIP_REQUIRE_VIRTUALENV": "0",
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,
    )
    atexit.register(_stop, process)
    assert process.stdout
    problem, said = "", 0
    with process.stdout:
        for line in process.stdout:
            problem = problem or (line.strip()[:200] if re.search(r"(?i)\berror\b[: ]", line) else "")
            if (percent := _percent(line)) >= said + _STEP_PERCENT:
                said = percent - percent % _STEP_PERCENT
                notify(f"llama.cpp is {said}% built.")
    return (problem or "pip gave no reason") if process.wait() else ""


def _percent(line: str) -> int:
    """As ninja and make count."""
    if not (found := _BUILT.match(line)):
        return 0
    return int(found[3]) if found[3] else 100 * int(found[1]) // int(found[2])


def _stop(process: "subprocess.Popen[str]") -> None:
    """With its compilers."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
