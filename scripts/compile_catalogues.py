"""The wheel's build hook: adds each translation in compiled form."""

import tempfile
from pathlib import Path
from typing import Any

from babel.messages import mofile, pofile
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileCatalogues(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        for number, source in enumerate(sorted(Path(self.root).glob("translations/*/LC_MESSAGES/*.po"))):
            compiled = Path(self.folder.name, f"{number}.mo")
            with source.open("rb") as text, compiled.open("wb") as binary:
                mofile.write_mo(binary, pofile.read_po(text))
            inside = source.relative_to(self.root).with_suffix(".mo")
            build_data["force_include"][str(compiled)] = f"portal/_assets/{inside.as_posix()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
