import hashlib
import http.server
import os
import sys
import threading

import pytest
from helpers import class_files, write_zip

from cscl.data import fetch, load_images, open_catalogue
from cscl.data.benchmarks import SPLITS, split_classes
from cscl.data.locations import cache_folder, download_folder
from cscl.errors import CsclError


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        body, fault = self.server.body, self.server.fault
        if fault == "missing":
            return self.send_error(404)
        body = b"<html>Please sign in</html>" if fault == "wrong" else body
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(data_root, tmp_path, monkeypatch):
    """Serves a small stand-in for FC100 on loopback."""
    names = [name for split in SPLITS for name in split_classes("fc100", split)]
    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.body = write_zip(
        tmp_path / "served.zip", class_files(dict.fromkeys(names, 1))
    ).read_bytes()
    server.fault, server.requests = None, 0
    url = f"http://127.0.0.1:{server.server_port}/images.zip"
    download = fetch.Download(url, hashlib.sha256(server.body).hexdigest(), "cifar-100")
    monkeypatch.setattr(fetch, "DOWNLOADS", {"fc100": (download,)})
    monkeypatch.delenv("CSCL_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def downloaded():
    return [path.name for path in download_folder().rglob("*") if path.is_file()]


def test_a_download_goes_to_the_cache_and_happens_once(server, data_root):
    assert fetch.fetch_dataset("fc100") == fetch.fetch_dataset("fc100")
    assert server.requests == 1 and downloaded() == ["images.zip"] and not list(data_root.iterdir())
    assert len(open_catalogue("fc100").classes) == 20


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cut", "transfer failed"), ("wrong", "checksum is wrong"), ("missing", "transfer failed")],
)
def test_a_bad_download_leaves_nothing_and_can_be_retried(server, fault, cause):
    server.fault = fault
    with pytest.raises(CsclError, match=f"{cause}.*by hand"):
        fetch.fetch_dataset("fc100")
    assert downloaded() == []
    server.fault = None
    fetch.fetch_dataset("fc100")
    assert downloaded() == ["images.zip"]


@pytest.mark.skipif(sys.platform == "win32", reason="has no umask")
@pytest.mark.parametrize("umask", [0o022, 0o002, 0o077], ids=oct)
def test_all_that_a_class_would_share_follows_the_umask(server, cscl, umask):
    before = os.umask(umask)
    try:
        fetch.fetch_dataset("fc100")
        load_images("fc100")
        cscl("lab", cache_folder() / "handouts", "--copy-only")
    finally:
        assert os.umask(before) == umask
    for path in cache_folder().rglob("*"):
        assert path.stat().st_mode & 0o777 == (0o777 if path.is_dir() else 0o666) & ~umask, path


def test_a_users_own_copy_is_not_downloaded_again(server, data_root):
    (data_root / "fc100.zip").write_bytes(server.body)
    assert fetch.fetch_dataset("fc100") == data_root / "fc100.zip" and server.requests == 0


def test_offline(server, monkeypatch):
    monkeypatch.setenv("CSCL_OFFLINE", "1")
    with pytest.raises(CsclError, match="CSCL_OFFLINE"):
        fetch.fetch_dataset("fc100")
    assert server.requests == 0


def test_imagenet_says_how_to_supply_it(data_root):
    with pytest.raises(CsclError, match="Put your copy"):
        fetch.fetch_dataset("mini-imagenet")
