"""The hub's real client, against a hub of our own on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import huggingface_hub
import pytest
from huggingface_hub import constants

from robust_qa.errors import UserError
from robust_qa.hub import locate_model

FIRST, SECOND = "a" * 40, "b" * 40
NAMES = (
    "README.md",
    "config.json",
    "merges.txt",
    "model.safetensors",
    "tokenizer_config.json",
    "vocab.json",
)


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests += 1
        commit = next((commit for commit in (FIRST, SECOND) if commit in path), hub.main)
        files = {name: f"{name} of {commit}".encode() for name in NAMES}
        name = path.rpartition("/")[2]
        if "acme/reader" not in path and "acme/gated" not in path:
            return self.reply(401, b"", {"X-Error-Code": "RepoNotFound"})
        if "/tree/" in path:
            tree = [
                {"type": "file", "path": name, "size": len(data), "oid": digest(data)}
                for name, data in files.items()
            ]
            return self.reply(200, json.dumps(tree).encode())
        if path.startswith("/api/"):
            listed = [{"rfilename": name} for name in files]
            return self.reply(
                200, json.dumps({"id": "", "sha": commit, "siblings": listed}).encode()
            )
        if "gated" in path:
            return self.reply(401, b"", {"X-Error-Code": "GatedRepo"})
        if name == hub.failing and self.command == "GET":
            return self.reply(400, b"")
        return self.reply(200, files[name], {"X-Repo-Commit": commit, "ETag": digest(files[name])})

    do_HEAD = do_GET

    def reply(self, status, body, headers=None):
        self.send_response(status)
        for header in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def digest(data):
    return hashlib.sha1(data).hexdigest()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.main, server.failing, server.requests = FIRST, None, 0
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        yield server
        server.shutdown()


@pytest.mark.parametrize("lost", ["vocab.json", "model.safetensors"])
def test_a_download_that_was_cut_off_is_completed_at_the_next_run(hub, lost):
    hub.failing = lost
    with pytest.raises(UserError, match="run this again"):
        locate_model("acme/reader")
    hub.failing = None
    assert sorted(file.name for file in locate_model("acme/reader").iterdir()) == list(NAMES)


def test_a_model_stays_at_its_first_revision_when_another_program_updates_the_cache(hub):
    first = locate_model("acme/reader")
    hub.main = SECOND
    assert huggingface_hub.snapshot_download("acme/reader").endswith(SECOND)
    hub.requests = 0
    assert locate_model("acme/reader") == first
    assert (first.name, hub.requests) == (FIRST, 0)


@pytest.mark.parametrize("offline", [False, True])
def test_a_model_that_was_in_the_cache_before_keeps_that_revision(hub, monkeypatch, offline):
    huggingface_hub.snapshot_download("acme/reader", ignore_patterns="README.md")
    hub.main = SECOND
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
    assert locate_model("acme/reader").name == FIRST


@pytest.mark.parametrize("pinned_by_release_0_4", [False, True])
def test_weights_that_were_cached_without_their_tokenizer_get_it_once_online(
    hub, monkeypatch, tmp_path, pinned_by_release_0_4
):
    for name in ("config.json", "model.safetensors"):  # as transformers loads a model
        huggingface_hub.hf_hub_download("acme/reader", name)
    cached = tmp_path / "models--acme--reader"
    if pinned_by_release_0_4:
        (cached / "refs/robust-qa").write_text(FIRST)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="run this once with a network"):
        locate_model("acme/reader")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    hub.main = SECOND
    assert (locate_model("acme/reader") / "vocab.json").read_text() == f"vocab.json of {FIRST}"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("acme/gated", "is gated; accept its terms"),
        ("acme/raeder", "nor on the hub; check its spelling"),
        ("./models/mine/model", "check the path"),
    ],
)
def test_a_model_that_cannot_be_had_says_why(hub, name, cause):
    with pytest.raises(UserError, match=cause):
        locate_model(name)
