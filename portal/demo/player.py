"""Plays stories through the real forms' rules and the real engine, on a clock that starts in the past."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from io import BytesIO
from typing import Any

from portal import current
from portal.answers.step_form import read_json_form
from portal.engine.changes import TransactionEffect
from portal.engine.commands import Command
from portal.engine.signatures import Method, Signature
from portal.engine.state import Token
from portal.services import submissions, tasks
from portal.services.actors import PORTAL, Actor
from portal.services.answering import uploads
from portal.services.casework.notes import add_note
from portal.services.casework.paper import RECEIVED, PaperAssignment
from portal.services.commands import Origin, perform
from portal.services.signatures.signing import to_sign
from portal.services.sites import Site
from portal.services.workflows import published
from portal.store import cases
from portal.store.records import StoredCase
from portal.sweeps.cases import fire_deadlines
from portal.sweeps.outbox import drain_all
from portal.workflow.values import File

# A story does something, then yields how many days pass before it goes on.
Story = Iterator[float]

# No story gets closer to the present, so that the visitor's own mail and case come first.
QUIET = timedelta(hours=2)
_PAGE = b"BT /F 24 Tf 72 740 Td (%s) Tj ET"
_PDF = (
    b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
    b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>>>endobj\n"
    b"4 0 obj<</Length %d>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%%%EOF\n"
)


@dataclass
class Player:
    """Everyone who touches one case."""

    site: Site
    language: str
    case: StoredCase | None = None

    def day(self, ahead: int = 0) -> date:
        return self.site.calendar.today(current.now()) + timedelta(days=ahead)

    def pdf(self, name: str) -> File:
        """Store a page that bears its file's name."""
        content = _PDF % (len(page := _PAGE % name.encode("cp1252")), page)
        return uploads.keep(self.site, "demo", BytesIO(content), name, len(content))

    def start(self, key: str, effects: Sequence[TransactionEffect] = (), /, **answers: Any) -> None:
        """Send a start form, even if the example's closing date has passed."""
        self._submit(replace(tasks.open_start(self.site, key, Actor("form")), closed=None), answers, effects)

    def start_on_paper(self, key: str, clerk: str, arrived: date, /, **answers: Any) -> None:
        form = PaperAssignment(self.site, published(self.site, key).version, Actor("paper", clerk))
        self._submit(form, {**answers, RECEIVED: arrived})

    def tasks_at(self, step: str) -> list[Token]:
        return [token for token in cases.live_tokens(self._started.id) if token.step == step and token.is_task]

    def answer(self, step: str, /, **answers: Any) -> None:
        """Answer the step's first open task as its holder: for a role, the account named after the role."""
        token = self.tasks_at(step)[0]
        actor = Actor("staff", f"{token.role}@example.org") if token.role else Actor("link", token.recipients[0])
        self._submit(tasks.open_token(self.site, self._started, token.number, actor), answers)

    def step_in(self, who: str | None, command: Command, reason: str | None = None) -> None:
        """Run a staff command. With nobody, it is the portal's own doing."""
        perform(self._started.id, command, Actor("staff", who, reason=reason) if who else PORTAL)

    def note(self, who: str, note: str) -> None:
        add_note(self._started, note, Actor("staff", who))

    @property
    def _started(self) -> StoredCase:
        assert self.case
        return self.case

    def _submit(
        self, assignment: tasks.Assignment, data: dict[str, Any], effects: Sequence[TransactionEffect] = ()
    ) -> None:
        form = read_json_form(assignment.step, assignment.scope, self.language, data, country="FR")
        signature = None
        if document := to_sign(assignment):
            # The stories' people have no mailbox in which to read a code.
            method = Method.CODE if document.needs_code else Method.SESSION
            signature = Signature(document.number, document.digest, method)
        origin = Origin(current.now().isoformat(), self.language)
        self.case = submissions.submit(assignment, form, origin, effects, signature).case


def play(site: Site, stories: Iterable[tuple[float, Story]]) -> None:
    """Play the stories, interleaved in time. Each begins so many days ago, and may stay unfinished."""
    present = current.now()
    agenda = [
        (present - timedelta(days=ago, seconds=place), place, story) for place, (ago, story) in enumerate(stories)
    ]
    heapq.heapify(agenda)
    while agenda and _in_office_hours(site, agenda[0][0]) < present - QUIET:
        moment, place, story = heapq.heappop(agenda)
        with _clock_at(_in_office_hours(site, moment)):
            fire_deadlines()
            if (days := next(story, None)) is not None:
                heapq.heappush(agenda, (moment + timedelta(days=days), place, story))
            drain_all()
    with _clock_at(present - QUIET):
        fire_deadlines()
        drain_all()


def _in_office_hours(site: Site, moment: datetime) -> datetime:
    """Squeeze each day into 08:00 to 18:00, which keeps events in their order."""
    midnight = site.calendar.moment(site.calendar.today(moment))
    return midnight + timedelta(hours=8) + (moment - midnight) * 10 / 24


@contextmanager
def _clock_at(moment: datetime) -> Iterator[None]:
    real, current.now = current.now, lambda: moment
    try:
        yield
    finally:
        current.now = real
