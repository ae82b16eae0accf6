"""Released sdists and the environments that test them, fetched through pip's own index and cached."""

import hashlib
import html
import os
import re
import ssl
import sys
import tarfile
import urllib.parse
import urllib.request
from pathlib import Path

from filelock import FileLock

from benchmarks.corpus.manifest import CorpusError, Json
from benchmarks.corpus.tree import Tree, run, write

CACHE = Path.home() / ".cache" / "repair-corpus"
one_at_a_time = FileLock(CACHE / "lock")


def python_with_pip() -> Path:
    """An environment made by uv has no pip, so keep one that does."""
    venv = CACHE / "pip"
    if not (venv / "bin" / "pip").exists():
        run(sys.executable, "-m", "venv", "--clear", venv)
    return venv / "bin" / "python"


def download(name: str, sha256: str) -> bytes:
    """Read an sdist off pip's index; `pip download` would run its build hooks."""
    usage = run(python_with_pip(), "-m", "pip", "download", "--help")  # shows the index in effect
    index = re.search(r"Index\(default(.+?)\)\.", "".join(usage.split()))
    if not index:
        raise CorpusError("pip did not tell its index URL")
    context = ssl.create_default_context(cafile=os.environ.get("PIP_CERT"))
    page = f"{index[1].rstrip('/')}/{name}/"
    with urllib.request.urlopen(page, timeout=60, context=context) as reply:
        link = re.search(rf'href="([^"]+)#sha256={sha256}"', reply.read().decode())
        if not link:
            raise CorpusError(f"the index has no {name} file with sha256 {sha256}")
        url = urllib.parse.urljoin(reply.url, html.unescape(link[1]))
    with urllib.request.urlopen(url, timeout=60, context=context) as reply:
        return bytes(reply.read())


@one_at_a_time
def release(name: str, version: str, sha256: str) -> Tree:
    path = CACHE / "sdists" / f"{name}-{version}.tar.gz"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(download(name, sha256))
    if hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
        path.unlink()
        raise CorpusError(f"{path.name}: wrong sha256")
    with tarfile.open(path) as tar:
        members = (m for m in tar if ".git" not in m.name.split("/"))  # stray submodule links
        files = ((m.name.partition("/")[2], tar.extractfile(m)) for m in members if m.isfile())
        return {relative: stream.read() for relative, stream in files if stream}


@one_at_a_time
def environment(package: Json) -> Path:
    """The python of a venv with the test dependencies and only the package's metadata."""
    name, version = package["name"], package["version"]
    venv = CACHE / "venvs" / f"{name}-{version}"
    python, stamp = venv / "bin" / "python", venv / "requirements.txt"
    wanted = "\n".join(package["test_deps"])
    if not stamp.exists() or stamp.read_text() != wanted:
        run(sys.executable, "-m", "venv", "--clear", "--without-pip", venv)
        run(python_with_pip(), "-m", "pip", "--python", python, "install", *package["test_deps"])
        info = f"{name.replace('-', '_')}-{version}.dist-info/METADATA"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        write({info: metadata.encode()}, next(venv.glob("lib/python*/site-packages")))
        stamp.write_text(wanted)
    return python
