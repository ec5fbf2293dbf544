"""Writes a workflow as a person would: short things on one line, lists indented, long text as a block."""

import re
from typing import Any

import yaml

_LINE = 100
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class _Writer(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def text(self, text: str) -> yaml.Node:
        text = _CONTROL.sub(" ", text)
        if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
            # Portal keeps a value's spelling, so numbers need no quotes.
            return self.represent_scalar(self.resolve(yaml.ScalarNode, text, (True, False)), text)  # type: ignore[no-untyped-call]
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)

    def mapping(self, entries: dict[str, Any]) -> yaml.Node:
        return self.represent_mapping("tag:yaml.org,2002:map", entries, flow_style=_fits_a_line(entries))

    def sequence(self, entries: list[Any]) -> yaml.Node:
        flat = _fits_a_line(entries) and not any(isinstance(entry, dict) for entry in entries)
        return self.represent_sequence("tag:yaml.org,2002:seq", entries, flow_style=flat)


_Writer.add_representer(str, _Writer.text)
_Writer.add_representer(dict, _Writer.mapping)
_Writer.add_representer(list, _Writer.sequence)


def _fits_a_line(value: dict[str, Any] | list[Any]) -> bool:
    written = repr(value)
    return len(written) < _LINE and "\\n" not in written and "[{" not in written


def write_yaml(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_Writer, allow_unicode=True, sort_keys=False, width=1_000_000)
