import hashlib
import io
import zipfile

import pytest

from tests.datasets.servers import Reply, serving
from trainer.datasets import MOVIELENS, read_ratings
from trainer.errors import InputError
from trainer.options.data import RatingsOptions

with zipfile.ZipFile(_buffer := io.BytesIO(), "w") as _archive:
    _archive.writestr("ml/ratings.dat", "1::1::5::0\n")
ZIP = _buffer.getvalue()
MD5 = hashlib.md5(ZIP).hexdigest()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GSLIM_CACHE", str(tmp_path))
    monkeypatch.setitem(MOVIELENS, "ml-1m", MD5)


@pytest.mark.parametrize("name", ["ml-1m", "ml-latest-small"])
def test_a_release_is_downloaded_once(name):
    replies = {f"/{name}.zip": Reply(ZIP), "/ml-latest-small.zip.md5": Reply(f"MD5 (a.zip) = {MD5}\n".encode())}
    with serving(lambda request: replies.pop(request.path)) as url:
        for _ in range(2):
            assert read_ratings(RatingsOptions(source=name, download_url=url)).matrix.nnz == 1


def test_a_damaged_copy_is_replaced(tmp_path):
    (tmp_path / "ml-1m.zip").write_bytes(ZIP[:-5])
    with serving(lambda _: Reply(ZIP)) as url:
        assert read_ratings(RatingsOptions(source="ml-1m", download_url=url)).matrix.nnz == 1


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(ZIP + b"x"), "checksum"),
        (Reply(status=404), "HTTP 404"),
        (Reply(ZIP[:20], headers={"Content-Length": len(ZIP)}), "Could not download"),
        (None, "Could not download"),
    ],
)
def test_a_failed_download_leaves_nothing_and_names_the_way_round(tmp_path, reply, message):
    with serving(lambda _: reply) as url, pytest.raises(InputError, match=f"{message}.*give the zip's path"):
        read_ratings(RatingsOptions(source="ml-1m", download_url=url))
    assert not list(tmp_path.iterdir())
