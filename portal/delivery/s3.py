"""Files in an S3-compatible bucket, for nodes that share no disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO
from urllib.parse import urlsplit

from portal.errors import NotFound, Refusal, Unavailable, needs_extra
from portal.i18n import Message
from portal.settings import Variables

try:
    import boto3
    from boto3.exceptions import Boto3Error
    from boto3.s3.transfer import TransferConfig
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError
except ImportError:
    raise Refusal(needs_extra("s3")) from None

_CLIENT = Config(
    s3={"addressing_style": "path"},
    signature_version="s3v4",
    connect_timeout=5,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": 2},
    # Several compatible stores refuse the trailing checksums that boto3 would add.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
# One part at a time, so that a large file costs one part of memory.
_TRANSFER = TransferConfig(use_threads=False)
_IN_MEMORY_BYTES = 1_000_000


class S3Storage:
    """PORTAL_S3_URL is the endpoint, then the bucket, then any prefix."""

    def __init__(self, variables: Variables) -> None:
        url = urlsplit(variables.url("S3_URL", "", ("https", "http")))
        self.bucket, _, folder = url.path.strip("/").partition("/")
        self.prefix = folder and f"{folder}/"
        if not self.bucket:
            raise variables.wrong("S3_URL", Message("an address that ends with the bucket’s name"))
        # Required, or boto3 would go looking for credentials on the network.
        access_key, secret_key = variables.required("S3_ACCESS_KEY"), variables.required("S3_SECRET_KEY")
        session = boto3.Session(access_key, secret_key, region_name=variables.text("S3_REGION", "us-east-1"))
        self.client = session.client("s3", endpoint_url=f"{url.scheme}://{url.netloc}", config=_CLIENT)

    def save(self, key: str, content: IO[bytes]) -> None:
        with _plain_errors():
            self.client.upload_fileobj(_KeptOpen(content), self.bucket, self.prefix + key, Config=_TRANSFER)  # type: ignore[arg-type]

    def open(self, key: str) -> IO[bytes]:
        """Fetched whole first, so that a failing store gives an error and not half a file."""
        with _plain_errors():
            body = self.client.get_object(Bucket=self.bucket, Key=self.prefix + key)["Body"]
            copy = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
            for chunk in body.iter_chunks(_IN_MEMORY_BYTES):
                copy.write(chunk)
        copy.seek(0)
        return copy

    def delete(self, key: str) -> None:
        with _plain_errors():
            self.client.delete_object(Bucket=self.bucket, Key=self.prefix + key)

    def keys(self) -> Iterator[str]:
        listing = self.client.get_paginator("list_objects_v2")
        with _plain_errors():
            for page in listing.paginate(Bucket=self.bucket, Prefix=self.prefix, Delimiter="/"):
                yield from (entry["Key"].removeprefix(self.prefix) for entry in page.get("Contents", ()))


class _KeptOpen:
    """boto3 closes what it uploads, and the stream is the caller's."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.read = stream.read


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError, OSError) as error:
        code = error.response.get("Error", {}).get("Code") if isinstance(error, ClientError) else None
        if code == "NoSuchKey":
            raise NotFound(Message("This file is no longer kept.")) from None
        # The error's own words would show the bucket's address to whoever sent the file.
        cause = code or type(error).__name__
        raise Unavailable(Message("The file store cannot be used (%(error)s).", error=cause)) from error
