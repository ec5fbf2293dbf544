from datetime import UTC, datetime
from email import message_from_bytes, policy

import pytest

from portal.delivery.mail import Attachment, Envelope, Mail, mime_message

TEXTS = ["Plain", ".\n--=_ = \rend ", "Décision « très » attendue 😀 " * 9, "x" * 1200]


@pytest.mark.parametrize("recipient", ["ada@example.org", "zoé@example.org"])
def test_a_mail_reads_back_as_it_was_written_in_lines_that_any_relay_takes(portal, recipient):
    file = Attachment("Décision finale.pdf", "application/pdf", bytes(range(256)))
    for text in TEXTS:
        name, subject = f"Town, {text.split()[0][:9]}", " ".join(text.split())[:240].strip()
        envelope = Envelope(name, "forms@example.org", recipient, "fr", "<1@a.org>", datetime(2027, 1, 1, tzinfo=UTC))
        with portal.context():
            sent = mime_message(Mail(subject, (text,), attachments=(file,)), envelope)
        lines, read = sent.content.split(b"\r\n"), message_from_bytes(sent.content, policy=policy.default)

        assert all(len(line) <= 998 and b"\n" not in line and b"\r" not in line for line in lines)
        assert sent.content.isascii() == recipient.isascii() and f"To: {recipient}".encode() in lines
        assert not [part.defects for part in read.walk() if part.defects]
        if recipient.isascii():
            assert (read["Subject"].strip(), read["From"].addresses[0].display_name) == (subject, name)
        assert read.get_body(["plain"]).get_content().splitlines()[: len(text.splitlines())] == text.splitlines()
        assert [(each.get_filename(), each.get_content()) for each in read.iter_attachments()] == [
            (file.name, file.content)
        ]


def test_an_attached_text_keeps_its_accents(portal):
    file = Attachment("a.ics", "text/calendar", "Hôtel de ville".encode(), (("charset", "utf-8"),))
    envelope = Envelope("Town", "a@example.org", "b@example.org", "fr", "<1@a.org>", datetime(2027, 1, 1, tzinfo=UTC))
    with portal.context():
        sent = mime_message(Mail("Booked", (), attachments=(file,)), envelope)
    [part] = message_from_bytes(sent.content, policy=policy.default).iter_attachments()
    assert part.get_content() == "Hôtel de ville"
