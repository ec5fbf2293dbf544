"""The warnings that the designer says in words of its own, named so that it can tell them apart."""

from portal.i18n import Message

LEAVES_OTHER_BRANCHES = Message(
    "This flow leaves for “%(to)s” while the other branches go on, and they alone would fire the join "
    "“%(join)s”. Add “withdraw: true”, or “withdraw: false” if that is meant."
)
MEETING_WITHOUT_JOIN = Message(
    "Parallel branches meet at “%(step)s” without a join, so it runs once for each. "
    "Add “join: all”, or “join: none” if that is meant."
)
MULTIPLYING_LOOP = Message(
    "A loop multiplies tokens: each turn leaves one more on “%(step)s”. "
    "Add “withdraw” to the flow that goes back, or “withdraw: false” if that is meant."
)
OUTCOME_WITHOUT_FLOW = Message("No flow of “%(step)s” is taken for the outcome “%(outcome)s”.")
DEAD_END = Message("It can happen that no flow of “%(step)s” is taken. Add one with “else: true”.")
UNREACHABLE = Message("No flow leads from the start to “%(step)s”.")
