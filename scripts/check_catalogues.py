"""Fails if a message has no French, or the French catalogue holds one that nothing uses.

Given paths, it looks only at the messages in them. What is missing is printed ready to paste into the catalogue.
"""

import json
import re
import sys
from pathlib import Path

from babel.messages import extract, pofile

ROOT = Path(__file__).parent.parent
KEYWORDS = {**extract.DEFAULT_KEYWORDS, "Message": None, "lazy_gettext": None}
SOURCES = {
    "portal/**/*.py": "python",
    "templates/**/*.html": "jinja2.ext:babel_extract",
    "templates/**/*.txt": "jinja2.ext:babel_extract",
}
PLACEHOLDER = re.compile(r"%\((\w+)\)")
# French puts a no-break space before these signs and inside guillemets, and curls its apostrophes.
POOR_TYPOGRAPHY = re.compile(r"\w'\w| [:;?!»]|« |[^\W\d][;?!](\s|$)|[“”]")


def used_messages(only: list[Path]) -> dict[str, tuple[str, ...]]:
    found = {}
    for pattern, method in SOURCES.items():
        for file in sorted(ROOT.glob(pattern)):
            if not only or any(file.is_relative_to(path) for path in only):
                options = {"trimmed": "true", "silent": "false"}
                for _, message, *_ in extract.extract_from_file(method, file, KEYWORDS, options=options):
                    forms = (message,) if isinstance(message, str) else tuple(filter(None, message))
                    found[forms[0]] = forms
    return found


def french_messages() -> dict[str, tuple[str, ...]]:
    with (ROOT / "translations/fr/LC_MESSAGES/messages.po").open("rb") as text:
        entries = [entry for entry in pofile.read_po(text, abort_invalid=True) if entry.id and not entry.fuzzy]
    return dict(
        (entry.id[0], tuple(entry.string)) if entry.pluralizable else (entry.id, (entry.string,)) for entry in entries
    )


def problems(only: list[Path]) -> list[str]:
    used, french = used_messages(only), french_messages()
    found = [] if only else [f"# unused: {key}" for key in french if key not in used]
    for key, forms in used.items():
        quoted = [json.dumps(form, ensure_ascii=False) for form in forms]
        if not all(french.get(key, [""])):
            ending = 'msgstr ""' if len(forms) == 1 else f'msgid_plural {quoted[1]}\nmsgstr[0] ""\nmsgstr[1] ""'
            found.append(f"msgid {quoted[0]}\n{ending}\n")
        elif set(PLACEHOLDER.findall(french[key][-1])) != set(PLACEHOLDER.findall(forms[-1])):
            found.append(f"# the French has other placeholders: {key}")
        elif any(POOR_TYPOGRAPHY.search(form) for form in french[key]):
            found.append(f"# French typography (’, « », no-break spaces): {french[key][0]}")
    return found


if __name__ == "__main__":
    if report := problems([Path(argument).resolve() for argument in sys.argv[1:]]):
        sys.exit("\n".join(report))
