"""Downloads from a real server on loopback."""

import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from veribayes import InputError
from veribayes.tables.download import download

CONTENT = b"x,y\n1,2\n"
PACKED = gzip.compress(CONTENT)
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.served += 1
        busy = "down" in self.path or ("busy" in self.path and self.server.served == 1)
        self.send_response(404 if "absent" in self.path else 503 if busy else 200)
        body = PACKED if "packed" in self.path else CONTENT
        if body is PACKED:
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body) + 100 * ("broken" in self.path)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.served = 0
        server.url = f"http://ana:secret@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_good_copy_is_reused_and_a_damaged_one_replaced(server, tmp_path):
    url = f"{server.url}/data/trees.csv.gz?format=a.b"
    path = download(url, SHA256.upper(), tmp_path)
    assert (path.name, path.read_bytes()) == ("trees.csv.gz", CONTENT)
    assert (download(url, SHA256, tmp_path), server.served) == (path, 1)
    path.write_text("damaged")
    assert download(url, SHA256, tmp_path).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("name", "content"),
    [("packed.csv.gz", PACKED), ("packed.csv", CONTENT), ("busy.csv", CONTENT)],
    ids=["gz", "in transit", "busy"],
)
def test_gzip_in_transit_and_a_busy_server_do_no_harm(server, tmp_path, name, content):
    sha256 = hashlib.sha256(content).hexdigest()
    assert download(f"{server.url}/{name}", sha256, tmp_path).read_bytes() == content


@pytest.mark.parametrize(
    ("name", "sha256", "cause"),
    [
        ("trees.csv", "0" * 64, f"its checksum is {SHA256}"),
        ("absent.csv", SHA256, "404 Not Found"),
        ("down.csv", SHA256, "503 Service Unavailable"),
        ("broken.csv", SHA256, "broke off"),
    ],
)
def test_a_failure_leaves_no_file_and_no_secret(server, tmp_path, capfd, name, sha256, cause):
    with pytest.raises(InputError, match=cause) as caught:
        download(f"{server.url}/{name}?token=secret", sha256, tmp_path)
    assert name in str(caught.value)
    assert "secret" not in str(caught.value) + capfd.readouterr().err
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
