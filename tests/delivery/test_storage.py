import io

import pytest

from portal.delivery.s3 import S3Storage
from portal.delivery.storage import FolderStorage, new_key
from portal.errors import NotFound, Refusal, Unavailable
from portal.settings import Variables
from tests.support.ports import free_port


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    if request.param == "folder":
        return FolderStorage(tmp_path)
    return S3Storage(Variables(request.getfixturevalue("s3_server").settings(new_key())))


@pytest.mark.parametrize("size", [5, 9_000_000], ids=["small", "in several parts"])
def test_a_file_is_kept_until_it_is_deleted(store, size):
    key, sent = new_key(), io.BytesIO(b"x" * size)
    store.save(key, sent)

    with store.open(key) as file:
        assert file.read() == sent.getvalue()
    assert list(store.keys()) == [key]
    store.delete(key)
    store.delete(key)
    with pytest.raises(NotFound):
        store.open(key)


def test_a_bucket_is_listed_past_its_first_page(s3_server):
    store = S3Storage(Variables(s3_server.settings("paged")))
    store.client.meta.events.register(
        "provide-client-params.s3.ListObjectsV2", lambda params, **_: params.update(MaxKeys=2)
    )
    keys = sorted(new_key() for _ in range(5))
    for key in keys:
        store.save(key, io.BytesIO(b"x"))
    assert list(store.keys()) == keys


def test_a_wrong_key_or_a_store_that_is_away_is_named(s3_server):
    wrong = {"PORTAL_S3_SECRET_KEY": "wrong"}, {"PORTAL_S3_URL": f"http://127.0.0.1:{free_port()}/files"}
    for change, cause in zip(wrong, ["SignatureDoesNotMatch", "EndpointConnectionError"], strict=True):
        with pytest.raises(Unavailable, match=cause):
            S3Storage(Variables(s3_server.settings("any") | change)).save(new_key(), io.BytesIO(b"x"))


def test_a_bucket_needs_its_keys():
    with pytest.raises(Refusal, match="PORTAL_S3_ACCESS_KEY must be set"):
        S3Storage(Variables({"PORTAL_S3_URL": "http://127.0.0.1:1/files"}))


def test_a_full_disk_is_named_and_leaves_no_part_of_the_file(tmp_path):
    store, key = FolderStorage(tmp_path), new_key()
    (tmp_path / key[:2]).mkdir()
    (tmp_path / key[:2] / f"{key}.partial").symlink_to("/dev/full")

    with pytest.raises(Unavailable, match="No space left"):
        store.save(key, io.BytesIO(b"x" * 100_000))
    assert not list((tmp_path / key[:2]).iterdir())
