"""Users who play approval cases against a server, each as fast as it answers."""

import threading
from concurrent.futures import ThreadPoolExecutor

from benchmarks.support import approval
from benchmarks.support.browsers import OverHttp
from portal.links import Link, Purpose
from portal.services.case_links import expiry


class Crowd:
    """It makes the links that the mail would hold, from the case's reference, and never reads the database."""

    def __init__(self, portal):
        self.portal, self.numbers = portal, {}
        portal.publish(approval.WORKFLOW)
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

    def _one_case(self, port):
        browser = OverHttp(port)
        subject = self.portal.link_in(browser.submit("/f/approval", approval.START)).subject
        for step, number in self.numbers.items():
            with self.portal.context():
                link = self.portal.site.mint(Link(Purpose.TASK, subject, expiry(), number, generation=1))
            browser.submit(f"/t/{link}", {step: "ok"})
        return browser.timings
