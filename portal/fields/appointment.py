"""One slot of a calendar. The input holds its local time and its desk, and sending the form books it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from itertools import chain
from typing import Any

from portal.durations import Duration
from portal.fields import keys
from portal.fields.base import Field, FieldType
from portal.fields.boolean import Boolean
from portal.fields.bound import BoundField
from portal.fields.date import Date
from portal.fields.parsing import Mistake, Source
from portal.fields.places import Claim, NoPlaceLeft
from portal.fields.text import ShortText
from portal.i18n import Message, languages, pick
from portal.workflow.calendars import Availability, DeclaredCalendar, Desk, Slot, pool_of_slot, pools_of_calendar
from portal.workflow.evaluation import Scope
from portal.workflow.keys import DURATION, WORD, Input, Key, Names, one_of
from portal.workflow.menus import among
from portal.workflow.names import Shape
from portal.workflow.nodes import Node
from portal.workflow.text import Text, format_value, reading_locale
from portal.workflow.values import RowCopy, Value, values_at

NOT_OFFERED = Message("This time is not offered, or no longer is. Choose another.")
NONE_CHOSEN = Message("Choose a time.")
OTHER_DAY = Message("You chose another day. Here are its times: choose one.")
_CANCELLED = " cancelled"  # ends the input of an answer whose appointment is cancelled


def _read_reminder(node: Node) -> Duration:
    if (duration := node.duration()).is_in_business_days:
        raise node.error(Message("Count a reminder in hours or days, not in business days."))
    return duration


_CALENDAR = Key(
    "calendar",
    among(WORD.but(names=Names.CALENDARS), lambda at: {name: name for name in at.workflow.calendars}, Input.LINE),
    "The calendar on which it books.",
    Message("Calendar"),
    hint=Message("Its name on the Appointments page."),
    is_required=True,
)
_REMINDER = Key(
    "reminder",
    DURATION.but(read=_read_reminder),
    "How long before the appointment the applicant is reminded. Default: 1d. With 0d, never.",
    Message("Remind this long before"),
    hint=Message("One day, if this is left blank."),
    default=Duration(1, "d"),
)
_WHEN_CANCELLED = Key(
    "when_cancelled",
    one_of("continue", "withdraw").but(
        choices={"": Message("The case goes on"), "withdraw": Message("The case is withdrawn")}
    ),
    "With withdraw, cancelling the appointment cancels the case.",
    Message("When the appointment is cancelled"),
    default="continue",
)
_MOMENTS = {"start": Message("Moment at which it starts"), "end": Message("Moment at which it ends")}
_OTHER_NAMES = ("key", "label", "minutes", "desk", "location")


class SlotTaken(NoPlaceLeft):
    def __init__(self, path: str, claim: Claim) -> None:
        super().__init__(path, claim)
        self.message = Message("“%(name)s” is no longer free. Choose another time.", name=claim.label)


@dataclass(frozen=True)
class Picker:
    """What a page draws: the days that have a free slot, and the free times of one of them."""

    days: dict[date, str] = field(default_factory=dict)
    day: date | None = None
    times: list[tuple[Desk, dict[str, str]]] = field(default_factory=list)  # by each slot's key
    kept: dict[str, str] = field(default_factory=dict)  # what was chosen, if it is not among these times


def day_in_words(day: date, language: str) -> str:
    from babel.dates import format_date

    return f"{format_date(day, 'EEEE', reading_locale(language))} {format_value(day, language)}"


def build_picker(offer: Availability, language: str, day: date | None, chosen: str = "") -> Picker:
    """Show the day that was asked for, else the chosen slot's, else the first. For a full day, show the next."""
    free = {
        each: chain([first], slots)
        for each, slots in offer.free_by_day(offer.days).items()
        if (first := next(slots, None))
    }
    if not free:
        return Picker()
    slot = offer.find(chosen)
    own_day = slot and offer.site.today(slot.start)
    day = next((each for each in free if each >= (day or own_day or date.min)), next(iter(free)))
    times: dict[str, dict[str, str]] = {}
    for each in free[day]:
        times.setdefault(each.desk.key, {})[offer.key_of(each)] = f"{offer.local(each.start):%H:%M}"
    kept = {}
    if slot and own_day and chosen not in times.get(slot.desk.key, ()):
        kept[chosen] = words = copy_slot(offer, slot, language)["label"]
        if own_day == day or slot not in free.get(own_day, ()):
            kept[chosen] = Message("%(slot)s (no longer free)", slot=words).in_language(language)
    desks = [(offer.calendar.desks[key], each) for key, each in times.items()]
    return Picker({each: day_in_words(each, language) for each in free}, day, desks, kept)


def copy_slot(offer: Availability, slot: Slot, language: str) -> RowCopy:
    """Make the answer that books a slot. Its moments are on the site's wall clock, as expressions read them."""
    start = offer.local(slot.start)
    labels = {each: f"{format_value(start, each)}, {pick(slot.desk.label, each)}" for each in {language, *languages()}}
    values = {
        "key": offer.key_of(slot),
        "label": labels[language],
        "start": start,
        "end": offer.local(slot.end),
        "date": start.date(),
        "time": f"{start:%H:%M}",
        "minutes": offer.calendar.slot.seconds // 60,
        "desk": slot.desk.key,
        "desk_name": pick(slot.desk.label, language),
        "location": slot.desk.location,
        "cancelled": False,
    }
    return RowCopy(values, pools_of_calendar(offer.name), labels)


def as_cancelled(answer: RowCopy) -> RowCopy:
    return answer.but({"cancelled": True})


def calendar_of(field: Field) -> DeclaredCalendar:
    calendar: DeclaredCalendar = field.settings["calendar"]
    return calendar


def pool_of(field: Field, answer: RowCopy) -> str:
    return pool_of_slot(calendar_of(field).name, answer["key"], answer["minutes"])


def is_booking(field: Field, value: Value) -> bool:
    return isinstance(value, RowCopy) and value.table == pools_of_calendar(calendar_of(field).name) and "key" in value


def bookings_in(values: Value, path: list[str], field: Field) -> Iterator[RowCopy]:
    """Yield one question's answers, in every row. `path` leads from `values` down to it."""
    return (each for each in values_at(values, path) if is_booking(field, each))


def availability_of(bound: BoundField) -> Availability:
    return bound.tables.availability(calendar_of(bound.spec), bound.scope.today)


def earlier_bookings(bound: BoundField) -> dict[str, RowCopy]:
    """Give, by their inputs, the answers of the form's last round. They stand whatever the calendar offers today."""
    return {_input_of(each): each for each in bookings_in(bound.earlier_answers, bound.path, bound.spec)}


def picker_of(bound: BoundField, day: date | None) -> Picker:
    """Build a question's picker. What it had booked before stays on offer, although the calendar counts it as taken."""
    language, earlier = bound.context.language, earlier_bookings(bound)
    picker = build_picker(availability_of(bound), language, day, bound.text)
    shown = {key for _, times in picker.times for key in times}
    own = {
        key: bound.spec.format(answer, language)
        for key, answer in earlier.items()
        if key not in shown and (key == bound.text or not answer["cancelled"])
    }
    return replace(picker, kept=picker.kept | own)


def withdraws_case(field: Field, held: int) -> bool:
    """Say whether a case that holds so many appointments ends when this question's is cancelled."""
    return field.settings.get("when_cancelled") == "withdraw" and held == 1


def _input_of(answer: Mapping[str, Value]) -> Value:
    return f"{answer.get('key')}{_CANCELLED}" if answer.get("cancelled") is True else answer.get("key")


class Appointment(FieldType):
    name, label, control, stores = "appointment", Message("Appointment"), "appointment", dict
    own_keys = (keys.REQUIRED, _CALENDAR, _REMINDER, _WHEN_CANCELLED)
    missing = NONE_CHOSEN
    reads_calendar = True

    def starting_keys(self) -> dict[str, Any]:
        return {"calendar": "desks"}

    def parts(self, field: Field) -> tuple[Field, ...]:
        return _parts(languages())

    def further_parts(self, field: Field) -> tuple[Field, ...]:
        return tuple(Field(name, Date(), 0, Text.from_message(label)) for name, label in _MOMENTS.items())

    def shape(self, field: Field) -> Shape:
        return Shape(dict.fromkeys((*(part.name for part in self.parts(field)), *_MOMENTS, *_OTHER_NAMES)))

    def load(self, bound: BoundField, value: Value) -> None:
        super().load(bound, _input_of(value) if isinstance(value, dict) else value)

    def read(self, bound: BoundField) -> RowCopy | None:
        """Read an offered slot. Whether it is free is left to the transaction, which can tell a double click."""
        if not (written := bound.chosen_key()):
            return None
        if bound.has_new_search:
            # Without JavaScript, the times that were on the page are not those of the day that is now selected.
            bound.mistake = OTHER_DAY
        if kept := earlier_bookings(bound).get(written):
            return kept
        offer = availability_of(bound)
        is_first = written == "first" and bound.context.source is Source.SCENARIO
        if not (slot := next(offer.offered(), None) if is_first else offer.find(written)):
            raise Mistake(NOT_OFFERED)
        return copy_slot(offer, slot, bound.context.language)

    def details(self, bound: BoundField) -> None:
        """Give nothing: other people's bookings are no reason to look at the question again."""

    def format(self, field: Field, value: Value, language: str, scope: Scope | None) -> str:
        words = format_value(value, language)
        if value.get("cancelled"):
            return Message("%(answer)s (cancelled)", answer=words).in_language(language)
        return words

    def search_texts(self, field: Field, value: Value) -> Iterable[str]:
        return [str(value["date"])] if is_booking(field, value) else ()

    def takes_places(self, field: Field) -> bool:
        return True

    def claims(self, field: Field, value: Value) -> Iterable[Claim]:
        if not is_booking(field, value) or value["cancelled"]:
            return ()
        return [Claim(pool_of(field, value), value["label"], 1, within=value.table)]

    def sample_pools(self, field: Field) -> dict[str, Claim]:
        name = calendar_of(field).name
        return {name: Claim(pools_of_calendar(name), name, 1)}

    def samples(self, bound: BoundField, literals: list[Value]) -> list[Value]:
        """Try each desk's first slot, the last of all, and an appointment that is cancelled afterwards."""
        offer = availability_of(bound)
        slots = list(offer.offered())
        firsts = {slot.desk.key: slot for slot in reversed(slots)}
        answers = [copy_slot(offer, slot, "en") for slot in (*reversed(firsts.values()), *slots[-1:])]
        return [*answers, *map(as_cancelled, answers[:1])]

    def are_samples_guessed(self, field: Field) -> bool:
        return not calendar_of(field).has_own_sample


@cache
def _parts(site_languages: tuple[str, ...]) -> tuple[Field, ...]:
    """Make the parts, anew if a site has added a language."""
    return (
        Field("date", Date(), 0, Text.from_message(Message("Date"))),
        Field("time", ShortText(), 0, Text.from_message(Message("Time of day"))),
        Field("desk_name", ShortText(), 0, Text.from_message(Message("Desk"))),
        Field("cancelled", Boolean(), 0, Text.from_message(Message("Cancelled"))),
    )
