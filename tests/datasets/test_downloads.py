"""Every address in these tests is that of a server which they start on loopback."""

import hashlib
import shutil
import threading
from dataclasses import replace
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import rdata

import imbbench
from imbbench_datasets import downloads

X = np.array([[0.5, 1], [1.5, 7], [2.5, 2], [3.5, 9], [4.5, 4], [5.5, 3], [6.5, 8]])
Y = np.array([1.0, 0, 1, 1, 0, 1, 0])


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    served = tmp_path / "served"
    served.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=served)

        def log_request(self, *_):
            http.requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.requests, http.folder = [], served
        for name, download in downloads.DOWNLOADS.items():
            source = replace(download.source, address=f"http://127.0.0.1:{http.server_port}")
            monkeypatch.setitem(downloads.DOWNLOADS, name, replace(download, source=source))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("IMBBENCH_DATA", str(tmp_path / "cache"))
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


@pytest.fixture
def small(server, monkeypatch):
    """Serve a made-up file as `ovarian`."""
    file = server.folder / "ovarian.RData"
    rdata.write_rda(file, {"ovarian": {"x": X, "y": Y}})
    sha256 = hashlib.sha256(file.read_bytes()).hexdigest()
    download = replace(downloads.DOWNLOADS["ovarian"], sha256=sha256)
    monkeypatch.setitem(downloads.DOWNLOADS, "ovarian", download)
    return file


def test_a_file_is_fetched_once(server, small, tmp_path):
    for _ in range(2):
        dataset = imbbench.load_dataset("ovarian")
        np.testing.assert_array_equal(dataset.X, X)
        np.testing.assert_array_equal(dataset.y, Y == 0)
    assert server.requests == ["/ovarian.RData"]
    assert (tmp_path / "cache" / small.name).read_bytes() == small.read_bytes()


def test_a_file_put_there_needs_no_network(server, small, tmp_path):
    shutil.copytree(server.folder, tmp_path / "cache")
    assert imbbench.load_dataset("ovarian").classes == ("1", "0")
    assert server.requests == []


def test_a_changed_download_is_discarded(small, tmp_path):
    small.write_bytes(b"other")
    with pytest.raises(imbbench.InputError, match="wrong SHA-256"):
        imbbench.load_dataset("ovarian")
    assert list((tmp_path / "cache").iterdir()) == []


def test_a_changed_file_in_the_cache_is_refused_and_left_alone(server, small, tmp_path):
    file = tmp_path / "cache" / small.name
    file.parent.mkdir()
    file.write_bytes(b"mine")
    with pytest.raises(imbbench.InputError, match=r"SHA-256.*Remove it"):
        imbbench.load_dataset("ovarian")
    assert (file.read_bytes(), server.requests) == (b"mine", [])


@pytest.mark.parametrize("reachable", [True, False])
def test_a_failed_download_says_where_to_put_the_file(server, tmp_path, reachable):
    if not reachable:
        server.shutdown()
        server.server_close()
    with pytest.raises(imbbench.InputError) as error:
        imbbench.load_dataset("colon")
    cause = "HTTP status 404" if reachable else "no connection"
    path, url = tmp_path / "cache" / "alon.RData", downloads.DOWNLOADS["colon"].url
    for part in (cause, str(path), url, "IMBBENCH_DATA"):
        assert part in str(error.value)


def test_a_cache_that_is_no_folder_is_named(small, tmp_path):
    (tmp_path / "cache").write_text("")
    with pytest.raises(imbbench.InputError, match="cannot be written to"):
        imbbench.load_dataset("ovarian")


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [
        ("colon", (62, 2000), {"t": 40, "n": 22}),
        ("leukemia", (72, 7129), {"ALL": 47, "AML": 25}),
        ("prostate", (102, 12600), {"Tumor": 52, "Normal": 50}),
        ("lung", (181, 12533), {"adenocarcinoma": 150, "mesothelioma": 31}),
        ("ovarian", (54, 1536), {"1": 30, "0": 24}),
    ],
)
def test_the_real_files(server, test_data, name, shape, classes):
    download = downloads.DOWNLOADS[name]
    shutil.copy(test_data / "data" / "genes" / download.file, server.folder)
    dataset = imbbench.load_dataset(name)
    assert dataset.X.shape == shape == (sum(download.class_sizes), download.features)
    assert dataset.classes == tuple(classes)
    assert tuple(np.bincount(dataset.y)) == tuple(classes.values()) == download.class_sizes
