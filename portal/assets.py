"""Where the templates, static files, translations and examples are: inside a wheel, or beside a checkout's package."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "_assets" if (_PACKAGE / "_assets").is_dir() else _PACKAGE.parent

EXAMPLES = _ROOT / "examples"
STATIC = _ROOT / "static"
TEMPLATES = _ROOT / "templates"
TRANSLATIONS = _ROOT / "translations"
