"""Writes an appointment as an iCalendar file."""

from dataclasses import dataclass
from datetime import UTC, datetime

from portal.delivery.mail import Attachment, one_line


@dataclass(frozen=True, kw_only=True)
class CalendarEntry:
    """A calendar program replaces the entry that has the same `uid` and a lower `sequence`."""

    uid: str
    sequence: int
    start: datetime
    end: datetime
    changed_at: datetime
    title: str
    location: str
    description: str
    organiser: str
    is_cancelled: bool


def write_calendar_file(entry: CalendarEntry, name: str) -> Attachment:
    import icalendar

    event, calendar = icalendar.Event(), icalendar.Calendar()
    event.add("uid", entry.uid)
    event.add("sequence", entry.sequence)
    for key, moment in (("dtstamp", entry.changed_at), ("dtstart", entry.start), ("dtend", entry.end)):
        event.add(key, moment.astimezone(UTC))
    for key, text in (("summary", entry.title), ("location", entry.location), ("description", entry.description)):
        event.add(key, one_line(text))
    event.add("organizer", f"mailto:{entry.organiser}")
    event.add("status", "CANCELLED" if entry.is_cancelled else "CONFIRMED")
    calendar.add("prodid", "-//Portal//Appointments//EN")
    calendar.add("version", "2.0")
    calendar.add("method", method := "CANCEL" if entry.is_cancelled else "PUBLISH")
    calendar.add_component(event)
    # Without these, a mail program reads the file as ASCII, and may not see that it changes an entry.
    parameters = (("charset", "utf-8"), ("method", method))
    return Attachment(f"{name}.ics", "text/calendar", calendar.to_ical(), parameters)
