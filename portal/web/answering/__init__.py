"""The one handler that starts a case and resumes a task, whether it was reached by a link or from the inbox."""

from portal.web.answering.handler import answer

__all__ = ["answer"]
