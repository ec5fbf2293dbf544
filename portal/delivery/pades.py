"""Seals a PDF as PAdES, through pyHanko (the `signatures` extra). Import it only once that is known to be there."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from io import BytesIO

from asn1crypto import tsp
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12
from pyhanko.pdf_utils import generic
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.pdf_utils.writer import PageObject
from pyhanko.sign import fields, signers, timestamps

from portal.delivery import http
from portal.delivery.failures import DeliveryError
from portal.i18n import Message

# Room for the certificates and the timestamp. Without a figure, pyHanko would ask the authority twice.
_RESERVED_BYTES = 64_000


class Certificate:
    """An organisation's key and certificates. Raises ValueError if the PKCS #12 file does not open."""

    def __init__(self, content: bytes, password: str) -> None:
        passphrase = password.encode() or None
        key, certificate, _ = pkcs12.load_key_and_certificates(content, passphrase)
        if not key or not certificate:
            raise ValueError("no key")
        self.valid_from, self.valid_until = certificate.not_valid_before_utc, certificate.not_valid_after_utc
        self.signer = signers.SimpleSigner.load_pkcs12_data(content, (), passphrase)


def make_self_signed(name: str) -> bytes:
    """Make a PKCS #12 file that no PDF reader will trust, with no password."""
    key, now = rsa.generate_private_key(65537, 2048), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    year = timedelta(days=365)
    draft = x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
    certificate = draft.not_valid_before(now - year).not_valid_after(now + year).sign(key, hashes.SHA256())
    return pkcs12.serialize_key_and_certificates(b"seal", key, certificate, None, serialization.NoEncryption())


def seal(document: bytes, evidence: bytes, certificate: Certificate, reason: str, timestamp_url: str = "") -> bytes:
    """Add the pages of `evidence`, and seal the whole. Both are appended, so the file begins with `document`."""
    writer = IncrementalPdfFileWriter(BytesIO(document), strict=False)
    _append_pages(writer, PdfFileReader(BytesIO(evidence), strict=False))
    details = signers.PdfSignatureMetadata(
        "PortalSeal", "sha256", reason=reason, subfilter=fields.SigSeedSubFilter.PADES
    )
    authority, sealed = _Authority(timestamp_url) if timestamp_url else None, BytesIO()
    try:
        # pyHanko runs an event loop, which it cannot do in a thread that already has one.
        with ThreadPoolExecutor(1) as thread:
            sign = partial(signers.sign_pdf, bytes_reserved=_RESERVED_BYTES, output=sealed)
            thread.submit(sign, writer, details, certificate.signer, authority).result()
    except timestamps.TimestampRequestError as error:
        raise _no_timestamp(type(error).__name__) from error
    return sealed.getvalue()


def _append_pages(writer: IncrementalPdfFileWriter, source: PdfFileReader) -> None:
    for number in range(source.root["/Pages"]["/Count"]):
        drawing = writer.import_page_as_xobject(source, number)
        named = generic.DictionaryObject({generic.pdf_name("/Evidence"): drawing})
        resources = generic.DictionaryObject({generic.pdf_name("/XObject"): named})
        content = writer.add_object(generic.StreamObject(stream_data=b"/Evidence Do"))
        writer.insert_page(PageObject(content, drawing.get_object()["/BBox"], resources))


class _Authority(timestamps.TimeStamper):
    """Asks for an RFC 3161 timestamp through Portal's own client, which bounds the call."""

    def __init__(self, url: str) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.url = url

    async def async_request_tsa_response(self, req: tsp.TimeStampReq) -> tsp.TimeStampResp:
        headers = {"Content-Type": "application/timestamp-query"}
        try:
            reply = http.request("POST", self.url, headers=headers, body=req.dump(), max_bytes=_RESERVED_BYTES // 3)
            if not reply.is_success:
                raise _no_timestamp(f"HTTP {reply.status}")
            response = tsp.TimeStampResp.load(reply.body)
            stamped = response.native["time_stamp_token"]["content"]["encap_content_info"]["content"]
            if stamped["message_imprint"]["hashed_message"] != req.native["message_imprint"]["hashed_message"]:
                raise ValueError("it stamps something else")
        except http.HttpError as error:
            raise _no_timestamp(str(error)) from error
        except (ValueError, TypeError, KeyError) as error:
            raise _no_timestamp(Message("its reply is not a timestamp of this file")) from error
        return response


def _no_timestamp(cause: str | Message) -> DeliveryError:
    return DeliveryError(Message("The timestamp authority failed: %(error)s.", error=cause))
