"""Says what a move would do to the tasks, the deadlines and the time limit, and who would be mailed."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from portal.engine.changes import CancelChild
from portal.engine.state import CaseState, Phase, Token, TokenState
from portal.i18n import Message
from portal.services.casework.consequences.played import MOST_NAMED, Consequence, PlayedMove
from portal.services.effects import mailings_for
from portal.services.mail.dates import spell_moment
from portal.services.withdrawals import withdrawn_tasks
from portal.workflow.text import format_value


def describe_tasks(move: PlayedMove) -> Iterator[Consequence]:
    updated = move.changes.updated
    entered = [*move.changes.created, *(new for old, new in updated if old.state is not new.state)]
    waiting = (token for token in entered if token.is_live and token.phase is Phase.WORK and not token.has_incident)
    for title, tokens in move.by_title(waiting):
        if move.after.workflow.steps[tokens[0].step].task:
            opens = Message("“%(step)s” would open, for %(people)s.", step=title, people=move.people(tokens))
            yield move.say(opens, tokens)
        else:
            yield move.say(Message("The case would go on with “%(step)s”.", step=title))
    for title, tokens in move.by_title(withdrawn_tasks(move.changes)):
        gone = Message("“%(step)s” would be withdrawn from %(people)s.", step=title, people=move.people(tokens))
        yield move.say(gone, tokens)
    moved = (new for old, new in updated if old.state is new.state and new.is_task)
    for title, tokens in move.by_title(
        new for new in moved if new.generation != move.before.tokens[new.number].generation
    ):
        handed = Message(
            "“%(step)s” would go to %(people)s, and its earlier links would stop working.",
            step=title,
            people=move.people(tokens),
        )
        yield move.say(handed, tokens)
        yield from _second_votes(move, title, tokens)
    for incident in move.changes.opened:
        title = move.title(incident.step, move.after.tokens[incident.token])
        yield move.say(Message("An incident would open at “%(step)s”. %(why)s", step=title, why=incident.message))
    children = (move.after.tokens[each.token] for each in move.changes.effects if isinstance(each, CancelChild))
    for title, _ in move.by_title(children):
        yield move.say(Message("The case that “%(step)s” started would be cancelled.", step=title))


def _second_votes(move: PlayedMove, title: str, tokens: list[Token]) -> Iterator[Consequence]:
    for token in (token for token in tokens[:MOST_NAMED] if token.fan):
        others = (each for each in move.after.items(token.fan or 0) if each.state is not TokenState.WITHDRAWN)
        held = {address for each in others if each.number != token.number for address in each.recipients}
        newcomers = set(token.recipients) - set(move.before.tokens[token.number].recipients)
        if twice := move.list_names(sorted(held & newcomers)):
            again = Message("%(people)s would answer “%(step)s” more than once.", people=twice, step=title)
            yield move.say(again, is_warning=True)


def describe_clock(move: PlayedMove) -> Iterator[Consequence]:
    before, after, declared = move.before.case.clock, move.after.case.clock, move.after.workflow.clock
    events = {event.type for event in move.changes.events}
    if "clock.expired" in events:
        yield move.say(Message("The time limit would run out at once."), is_warning=True)
    elif "clock.paused" in events:
        yield move.say(Message("The time limit would be suspended."))
    elif declared and after and events & {"clock.started", "clock.moved", "clock.resumed"}:
        day = format_value(after.due_day(declared, move.after.calendar.today(move.after.now)), move.language)
        yield move.say(Message("The time limit would end on %(day)s.", day=day))
    elif before and before.is_open and not after:
        yield move.say(Message("The case would no longer have a time limit."), is_warning=True)


def describe_deadlines(move: PlayedMove) -> Iterator[Consequence]:
    # The next turn of a reminder that has just fired depends on the hour, and is no news.
    fired = {event.data["token"] for event in move.changes.events if event.type == "timeout.fired"}
    moved = defaultdict(list)
    for old, new in move.changes.updated:
        if (
            not new.follows_clock
            and new.is_live
            and new.state is old.state
            and new.number not in fired
            and _due(old) != _due(new)
        ):
            moved[_due(new)].append(new)
    for moment, together in moved.items():
        for title, tokens in move.by_title(together):
            if moment:
                words = spell_moment(moment, move.file.site.calendar.zone, move.language)
                message = Message("The deadline of “%(step)s” would move to %(moment)s.", step=title, moment=words)
            else:
                message = Message("“%(step)s” would have no deadline.", step=title)
            yield move.say(message, tokens)


def describe_mail(move: PlayedMove) -> Iterator[Consequence]:
    names, about = [], []
    for mailing in mailings_for(move.changes, move.after.tokens, 0):
        names += [*mailing.to.addresses, *map(move.role, mailing.to.roles)]
        about.append(move.after.tokens[mailing.token])
    # The people of a withdrawn task, and the applicant of a stopped case, are told by a job after the commit.
    for token in withdrawn_tasks(move.changes):
        names += [*token.recipients, *map(move.role, filter(None, [token.role]))]
        about.append(token)
    case = move.after.case
    if case.applicant and case.state is not move.before.case.state and case.state is not CaseState.COMPLETED:
        names.append(case.applicant)
    if names:
        yield move.say(Message("Mail would go to %(people)s.", people=move.list_names(names)), about)


def _due(token: Token) -> datetime | None:
    return token.due or token.deadline
