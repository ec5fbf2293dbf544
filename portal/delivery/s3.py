"""Files in an S3-compatible bucket, for nodes that share no disk."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from urllib.parse import urlsplit

import urllib3

from portal.delivery import http
from portal.errors import NotFound, Refusal, Unavailable, needs_extra
from portal.i18n import Message
from portal.settings import Variables

try:
    import boto3
    from boto3.exceptions import Boto3Error
    from boto3.s3.transfer import TransferConfig
    from botocore.awsrequest import AWSPreparedRequest, AWSResponse
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError
except ImportError:
    raise Refusal(needs_extra("s3")) from None

_CLIENT = Config(
    s3={"addressing_style": "path"},
    signature_version="s3v4",
    retries={"mode": "standard", "total_max_attempts": 2},
    # Several compatible stores refuse the trailing checksums that boto3 would add.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
_IN_MEMORY_BYTES = 1_000_000
# A call carries one part at most. It is tried twice, which makes a minute.
PART_BYTES = 5 * 2**20
CALL_SECONDS: float = 30
# One part at a time, so that a large file costs one part of memory.
_TRANSFER = TransferConfig(multipart_threshold=PART_BYTES, multipart_chunksize=PART_BYTES, use_threads=False)


class S3Storage:
    """A bucket. PORTAL_S3_URL is the endpoint, then the bucket, then any prefix."""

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
        self.client.meta.events.register("before-send.s3", _send)  # type: ignore[arg-type]

    def save(self, key: str, content: IO[bytes]) -> None:
        with _plain_errors():
            self.client.upload_fileobj(_KeptOpen(content), self.bucket, self.prefix + key, Config=_TRANSFER)  # type: ignore[arg-type]

    def open(self, key: str) -> IO[bytes]:
        """Fetch a whole file first, so that a failing store gives an error and not half a file."""
        copy, size = SpooledTemporaryFile(_IN_MEMORY_BYTES), 1  # noqa: SIM115
        with _plain_errors():
            while (start := copy.tell()) < size:
                wanted = f"bytes={start}-{start + PART_BYTES - 1}"
                try:
                    part = self.client.get_object(Bucket=self.bucket, Key=self.prefix + key, Range=wanted)
                except ClientError as error:
                    if start or error.response["Error"]["Code"] != "InvalidRange":
                        raise
                    break  # An empty file has no first byte.
                copy.write(part["Body"].read())
                size = int(part.get("ContentRange", "0").rpartition("/")[2]) if copy.tell() > start else 0
        copy.seek(0)
        return copy

    def delete(self, key: str) -> None:
        """Delete a file, and every version of it that a versioned bucket has kept."""
        name = self.prefix + key
        with _plain_errors():
            deleted = self.client.delete_object(Bucket=self.bucket, Key=name)
            if not (deleted.get("DeleteMarker") or deleted.get("VersionId")):
                return
            pages = list(self.client.get_paginator("list_object_versions").paginate(Bucket=self.bucket, Prefix=name))
            # The markers go last, or a failure would bring the file back.
            kept: list[Any] = [each for page in pages for each in page.get("Versions", ())]
            kept += [each for page in pages for each in page.get("DeleteMarkers", ())]
            for version in (each["VersionId"] for each in kept if each["Key"] == name):
                self.client.delete_object(Bucket=self.bucket, Key=name, VersionId=version)

    def keys(self) -> Iterator[str]:
        listing = self.client.get_paginator("list_objects_v2")
        with _plain_errors():
            for page in listing.paginate(Bucket=self.bucket, Prefix=self.prefix, Delimiter="/"):
                yield from (entry["Key"].removeprefix(self.prefix) for entry in page.get("Contents", ()))


def _send(request: AWSPreparedRequest, **_: object) -> AWSResponse:
    """Carry a request that boto3 has signed over Portal's own client, for its deadline, proxies and authorities."""
    stream: Any = request.body
    body = stream.read() if hasattr(stream, "read") else stream
    # The client sends the body without waiting to be asked for it.
    headers = {name: value for name, value in request.headers.items() if name != "Expect"}
    try:
        reply = http.request(
            request.method, request.url, headers=headers, body=body, seconds=CALL_SECONDS, max_bytes=2 * PART_BYTES
        )
    except http.HttpError as error:
        raise HTTPClientError(error=error) from error
    raw = urllib3.HTTPResponse(io.BytesIO(reply.body), preload_content=False)
    return AWSResponse(request.url, reply.status, reply.headers, raw)  # type: ignore[arg-type]


class _KeptOpen:
    """Keeps the caller's stream from boto3, which closes what it uploads."""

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
        cause = code or (str(error.__cause__) if isinstance(error, HTTPClientError) else type(error).__name__)
        raise Unavailable(Message("The file store cannot be used (%(error)s).", error=cause)) from error
