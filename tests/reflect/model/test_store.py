"""The cache, against a small hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from regraft.reflect.model.store import DEFAULT, FALLBACK, gguf_parts, remove_cached

WEIGHTS = b"GGUF" + bytes(range(256)) * 40
FETCH = """
import sys
from regraft.errors import RegraftError
from regraft.reflect.model.choice import open_model
from regraft.reflect.model.health import describe_model
try:
    model = open_model(sys.argv[1] or None, None, print)
    model.fetch()
    print("name", model.name, describe_model())
except RegraftError as error:
    print("error", error)
"""


@pytest.fixture
def hub(tmp_path):
    state = SimpleNamespace(repos={}, asked=[], folder=tmp_path / "models")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append((self.command, self.path, self.headers["Range"]))
            repo = next((name for name in state.repos if name in self.path), None)
            start = int((self.headers["Range"] or "bytes=0-")[6:-1])
            listing = {"id": repo, "siblings": [{"rfilename": name} for name in state.repos.get(repo, ())]}
            data = json.dumps(listing).encode() if self.path.startswith("/api") else WEIGHTS[start:]
            self.send_response(403 if not repo else 206 if start else 200)
            self.send_header("Content-Length", str(len(data)))
            self.send_header("ETag", hashlib.sha256(WEIGHTS).hexdigest())
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()
            self.wfile.write(data * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{http.server_port}", "HF_HOME": str(tmp_path / "hf")}
        env |= {"REGRAFT_MODELS": str(state.folder), "NO_PROXY": "127.0.0.1"}
        state.fetch = lambda spec="": subprocess.check_output([sys.executable, "-c", FETCH, spec], env=env, text=True)
        yield state
        http.shutdown()


def test_a_split_model_is_fetched_once_and_then_needs_no_network(hub):
    hub.repos[DEFAULT] = ["README.md", "m-q8_0.gguf", "m-q4_k_m-00001-of-00002.gguf", "m-q4_k_m-00002-of-00002.gguf"]
    assert f"name {DEFAULT}" in hub.fetch()
    assert [file.read_bytes() for file in hub.folder.rglob("*.gguf")] == [WEIGHTS, WEIGHTS]
    hub.asked.clear()
    assert f"name {DEFAULT} {DEFAULT}, 0.0 GB" in hub.fetch()
    assert not hub.asked


def test_a_refused_default_falls_back_and_says_so(hub):
    hub.repos[FALLBACK] = ["m.gguf"]
    said = hub.fetch()
    assert f"refused {DEFAULT} (403)" in said and f"name {FALLBACK}" in said
    assert f"error Hugging Face refused {DEFAULT}" in hub.fetch(DEFAULT)


@pytest.mark.parametrize(
    ("kept", "said"), [(WEIGHTS[:1000], "name a/b"), (b"x" * 1000, "damaged")], ids=["sound", "damaged"]
)
def test_a_broken_download_goes_on(hub, kept, said):
    hub.repos["a/b"] = ["m.gguf"]
    (hub.folder / "a--b.partial").mkdir(parents=True)
    (hub.folder / "a--b.partial/m.gguf.part").write_bytes(kept)
    assert said in hub.fetch("a/b")
    assert hub.asked[-1] == ("GET", "/a/b/resolve/main/m.gguf", "bytes=1000-")
    assert not list(hub.folder.rglob("*.part"))


def test_cleaning_spares_the_users_own_files(hub, monkeypatch):
    hub.repos["a/b"] = ["m.gguf"]
    hub.fetch("a/b")
    (hub.folder / "my--own").mkdir()
    (hub.folder / "my--own/m.gguf").write_bytes(WEIGHTS)
    monkeypatch.setenv("REGRAFT_MODELS", str(hub.folder))
    assert remove_cached() == len(WEIGHTS)
    assert list(hub.folder.rglob("*.gguf")) == [hub.folder / "my--own/m.gguf"]


def test_a_repo_with_no_model_is_an_error(hub):
    hub.repos["a/b"] = ["pytorch_model.bin"]
    assert "error a/b names no GGUF file" in hub.fetch("a/b")


def test_which_files_are_chosen():
    names = ["m-fp16.gguf", "m-Q4_0.gguf", "mmproj-q4_k_m.gguf", "m-Q4_K_M-00001-of-00002.gguf", "m-Q4_K_M.gguf"]
    assert gguf_parts(names, "") == ["m-Q4_K_M.gguf"]
    assert gguf_parts(names, "q4_0") == ["m-Q4_0.gguf"]
    assert gguf_parts(names, "q2_k") == []


def test_a_draft_head_is_not_taken_for_the_model():
    names = ["eagle3-big-Q8_0.gguf", "mtp-big-Q4_0.gguf", "big-mxfp4.gguf"]
    assert gguf_parts(names, "") == ["big-mxfp4.gguf"]


def test_a_model_in_the_hubs_own_cache_needs_no_network(tmp_path):
    cached = tmp_path / "hub/models--owner--name"
    (cached / "snapshots" / ("a" * 40)).mkdir(parents=True)
    (cached / "snapshots" / ("a" * 40) / "name-Q4_K_M.gguf").write_bytes(b"GGUF")
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text("a" * 40)
    variables = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1", "REGRAFT_MODELS": str(tmp_path / "ours")}
    script = "from regraft.reflect.model.store import fetch; print(fetch('owner/name', len).path.read_text())"
    assert subprocess.check_output([sys.executable, "-c", script], env=os.environ | variables, text=True) == "GGUF\n"
