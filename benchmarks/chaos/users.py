"""People who start cases and answer their mail. They double-click, contradict each other and race deadlines."""

import asyncio
import random
import re
import time
from collections import defaultdict
from urllib.parse import urlencode

from benchmarks.chaos.records import NO_RESPONSE, Submission

KINDS = {"plain": 7, "hurried": 2, "booked": 1}
DOUBLE_CLICKS, RIVALS = 0.15, 0.08
DEADLINE_SECONDS = 3  # as in workflow.yaml
# Someone whose reviewers have not answered by then goes on to their next case.
PATIENCE_SECONDS = 5

_HIDDEN = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')
_COOKIE = re.compile(r"^Set-Cookie: (portal=[^;]+)", re.MULTILINE)
_LENGTH = re.compile(r"^Content-Length: (\d+)", re.MULTILINE)


class Users:
    """What each of them means to do follows from the seed. Which node they reach, and when, does not."""

    def __init__(self, ports, seen, seed, tasks):
        self.ports, self.seen, self.seed, self.tasks = ports, seen, seed, tasks
        self.started = 0
        self.reading_mail = 0
        self._sent_at = {}
        self._answered = defaultdict(asyncio.Event)

    async def start_cases(self, has_enough):
        while not has_enough():
            self.started += 1
            name = f"case{self.started}"
            chance = random.Random(f"{self.seed}:{name}")
            (kind,) = chance.choices(list(KINDS), KINDS.values())
            page = await self._open("/f/chaos")
            self._sent_at[name] = time.monotonic()
            await self._fill_in(page, name, None, {"name": name, "kind": kind}, chance)
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    for side in ("left", "right"):
                        await self._answered[f"{name}.{side}"].wait()
            except TimeoutError:
                continue

    def receive(self, address, message_id, path):
        received = self.seen.mail.setdefault(address, [])
        received.append(message_id)
        if len(received) == 1:
            self.reading_mail += 1
            self.tasks.create_task(self._answer(address, path))

    async def _answer(self, address, path):
        who = address.partition("@")[0]
        name, role = who.split(".")
        chance = random.Random(f"{self.seed}:{who}")
        page = await self._open(path)
        if role == "urgent":
            await asyncio.sleep(self._sent_at[name] + DEADLINE_SECONDS + chance.uniform(-0.5, 1) - time.monotonic())
        await self._fill_in(page, name, address, {"outcome": "answered"}, chance)
        self._answered[who].set()
        self.reading_mail -= 1

    async def _open(self, path):
        """The form's address, cookie and hidden inputs; None if it has closed."""
        status, head, body = await self._insist(f"GET {path} HTTP/1.1\r\n", "", [])
        return (path, _COOKIE.search(head)[1], dict(_HIDDEN.findall(body))) if status == 200 else None

    async def _fill_in(self, page, name, address, answers, chance):
        """A rival sends other answers from the same page at the same moment, so one of the two must be refused."""
        if not page:
            return
        path, cookie, hidden = page
        head = f"POST {path} HTTP/1.1\r\nCookie: {cookie}\r\nContent-Type: application/x-www-form-urlencoded\r\n"
        clicks = []
        for version in range(1 + (chance.random() < RIVALS)):
            sent = Submission(name, address, f"{(address or name).partition('@')[0]}.{version}")
            self.seen.submissions.append(sent)
            body = urlencode({**hidden, **answers, "mark": sent.mark})
            clicks += [self._insist(head, body, sent.statuses) for _ in range(1 + (chance.random() < DOUBLE_CLICKS))]
        await asyncio.gather(*clicks)

    async def _insist(self, head, body, statuses):
        """Sends the very same request, to any node, until one gives a verdict."""
        request = f"{head}Host: 127.0.0.1\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        pause = 0.05
        while True:
            response = await _exchange(random.choice(self.ports), request)
            statuses.append(status := response[0])
            self.seen.responses[status] += 1
            if status != NO_RESPONSE and status < 500:
                return response
            await asyncio.sleep(pause)
            pause = min(2 * pause, 1)


async def _exchange(port, request):
    """Status, headers and body. An HTTP library would take the processor from the servers."""
    try:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        try:
            writer.write(request)
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            body = await reader.readexactly(int(_LENGTH.search(head)[1]))
        finally:
            writer.close()
    except (OSError, asyncio.IncompleteReadError):
        return NO_RESPONSE, "", ""
    return int(head.split()[1]), head, body.decode()
