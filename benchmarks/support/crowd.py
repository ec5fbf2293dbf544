"""Users who play approval cases against a server, each as fast as it answers."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

from benchmarks.support import approval
from benchmarks.support.browsers import OverHttp
from portal.links import Link, Purpose
from portal.services.case_links import expiry

# Each case has its own reviewers. Past twenty mails to one address, the rest would wait an hour and leave as one.
WORKFLOW = re.sub(r"(\w+)@example.org", r'"\1.{{ case.reference }}@example.org"', approval.WORKFLOW)


class Crowd:
    """It makes the links that the mail would hold, from the case's reference, so playing reads no database."""

    def __init__(self, portal):
        self.portal, self.numbers = portal, {}
        portal.publish(WORKFLOW)
        approval.play(portal.browser(), "/f/approval", self._learn_token_numbers)

    def _learn_token_numbers(self, started):
        tasks = self.portal.open_tasks(started)
        self.numbers |= {step: self.portal.link_in(url).token for step, url in tasks}
        return tasks

    def play(self, port, users, cases):
        """Each request's milliseconds. Any answer but the expected one is raised."""
        has_failed = threading.Event()

        def one_case(_):
            if has_failed.is_set():
                return []
            try:
                return self._one_case(port)
            except Exception:
                has_failed.set()
                raise

        with ThreadPoolExecutor(users) as pool:
            return [timing for timings in pool.map(one_case, range(cases)) for timing in timings]

    def count_mails(self):
        """These users do not wait for their mail, so a task may be answered first. Its mail is then dropped."""
        states = {"queued": "due_at IS NOT NULL", "sent": "result = 'done'", "dropped": "result = 'dropped'"}
        return {name: self.portal.count(f"outbox WHERE {condition}") for name, condition in states.items()}

    def _one_case(self, port):
        browser = OverHttp(port)
        subject = self.portal.link_in(browser.submit("/f/approval", approval.START)).subject
        for step, number in self.numbers.items():
            with self.portal.context():
                link = self.portal.site.mint(Link(Purpose.TASK, subject, expiry(), number, generation=1))
            browser.submit(f"/t/{link}", {step: "ok"})
        return browser.timings
