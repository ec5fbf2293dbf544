"""The designer's own sentence for each message that speaks of the file's keys, by that message's first words."""

from portal.i18n import Message

PLAIN_MESSAGES = {
    "A flow has “when” or “else”": Message(
        "A route with an outcome or a condition cannot also be the one that is taken when no other applies. "
        "Untick that box, or take the outcome and the condition out."
    ),
    "The key “%(key)s” is missing.": Message("“%(key)s” must be filled in."),
    "“%(owner)s” has no field": Message("“%(owner)s” has no answer called “%(name)s”."),
    "“%(owner)s” is a list: write": Message(
        "“%(owner)s” has several rows. Choose a sum, a count or a test on its rows."
    ),
    "A field of type %(type)s cannot": Message("A question of the kind “%(type)s” cannot have “%(key)s”."),
    "Declare “%(name)s” as an integer column": Message(
        "Under Settings, Tables, give “%(table)s” a column “%(name)s” of whole numbers."
    ),
    "Declare the table": Message("Under Settings, add the table “%(name)s”."),
    "Declare the calendar": Message("Under Settings, add the calendar “%(name)s”."),
    "The joins “%(one)s” and": Message("“%(one)s” and “%(other)s” could each wait for the other."),
    "Say which answer holds the address to confirm": Message("Choose the answer that holds the applicant’s address."),
    "Say whose a case is": Message("Choose the answer that holds the applicant’s address."),
    "An appointment cannot be asked in": Message(
        "An appointment cannot be asked in a repeated step, and has no waiting list."
    ),
    "“%(step)s” follows a cancellation, so no flow": Message(
        "“%(step)s” follows a cancellation, so no other route may lead to it."
    ),
    "A report has from 1 to": Message(
        "A report has from 1 to %(figures)s figures, and at most %(groupings)s groupings."
    ),
    "“%(source)s” failed": Message("A formula can fail here. %(cause)s"),
    "“%(key)s” belongs in a step that has": Message("“%(key)s” does not suit this kind of step."),
    "Only a step with a form or outcomes can “": Message("Nobody is given a task here. Alert someone instead."),
    "This step never waits, so nobody would read": Message("This step never waits, so nobody would read that text."),
    "This step never waits, so it cannot have timeouts": Message(
        "This step never waits, so it cannot have a deadline."
    ),
    "A timeout that does": Message("This kind of deadline cannot have “%(key)s”."),
    "A timeout cannot sign": Message("A deadline cannot sign. Give it another outcome."),
    "“every” cannot be zero": Message("The time between two reminders cannot be zero."),
    "A scheduled case has no applicant": Message("A scheduled case has no applicant: choose who answers “%(step)s”."),
    "The clock cannot lead to a join": Message("The time limit cannot lead to “%(step)s”, where branches meet."),
    "Give the document either a": Message("A document needs either paragraphs or a Word file, and not both."),
    "Add a task with “sign:": Message("Add a signature of “%(name)s” before this step."),
    "Add a step with “seal:": Message("Add a step that seals “%(name)s” after its last signature."),
    "A document is sealed once": Message("A document is sealed once, so this step cannot be repeated."),
    "Only someone else can send answers back": Message(
        "Only someone else can send answers back, and only from an applicant’s form that is not repeated."
    ),
    "Name “sign” the outcome": Message("A step that signs needs an outcome whose first label is “Sign”."),
    "Nobody can send back what they cannot read": Message(
        "Nobody can send back what they cannot read: let this step show “%(name)s”."
    ),
    "The list would reveal": Message("The list would reveal “%(name)s”. Let this step show that answer."),
    "The pattern is too long": Message("The pattern is too long or repeats too much."),
    "“%(path)s” is never a text": Message("“%(path)s” is a yes or a no. Choose its test from the menus."),
    "“%(path)s” holds several options": Message("“%(path)s” holds several options. Choose its test from the menus."),
    "The join “%(step)s” can never fire": Message("No case can get past “%(step)s”, whatever the answers."),
    "The join “%(step)s” can be left": Message(
        "A case can be left waiting at “%(step)s” for branches that never come."
    ),
    "The search did not go past a loop": Message("The check stopped at a loop that keeps opening tasks."),
    "The request is granted at “%(to)s” when the clock": Message(
        "The request is granted at “%(to)s” when the time limit runs out and leads to “%(step)s”. "
        "Lead it elsewhere or, if that is meant, allow it in the settings of “%(to)s”."
    ),
}
