import hashlib
import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

import csbench
from csbench_datasets import mnist

HASHES = {"file.bin": hashlib.sha256(b"content").hexdigest()}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("CSBENCH_DATA", str(tmp_path / "data"))
    for folder, content in (("good", b"content"), ("bad", b"another")):
        Path(folder).mkdir()
        Path(folder, "file.bin").write_bytes(content)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{http.server_port}/"
        http.shutdown()


def test_mirrors_are_tried_until_one_has_the_right_hash(server):
    (path,) = csbench.fetch("set", HASHES, [server + "absent/", server + "bad/", server + "good/"])
    assert path.read_bytes() == b"content"
    assert csbench.fetch("set", HASHES, [server + "absent/"]) == [path]
    path.write_bytes(b"damaged")
    with pytest.raises(csbench.InputError, match="damaged"):
        csbench.fetch("set", HASHES, [server + "good/"])


def test_a_wrong_download_is_not_kept(server):
    with pytest.raises(csbench.InputError, match="hash"):
        csbench.fetch("set", HASHES, [server + "bad/"])
    assert os.listdir("data/set") == []


def test_without_data_or_a_download_the_error_says_which_files_go_where(server, monkeypatch):
    monkeypatch.setattr(mnist, "MIRRORS", [server + "absent/"])
    with pytest.raises(
        csbench.InputError, match=r"train-images-idx3-ubyte.gz, t10k-images-idx3-ubyte.gz .* into .*data/mnist"
    ):
        csbench.dataset("mnist")
