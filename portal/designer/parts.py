"""A part of the file that has a page of its own: a mapping, a list, or one entry, at any depth."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from portal.designer.editing import tables
from portal.designer.editing.document import YamlDocument
from portal.designer.editing.naming import free_name, name_from, rewrite_uses
from portal.designer.editing.outline import Data, Path, as_list
from portal.designer.panel import Panel
from portal.designer.panels import Panels
from portal.designer.shorthand import is_record, lengthened
from portal.errors import Refusal
from portal.i18n import Message
from portal.workflow.keys import NODE, WORD, Input, Key
from portal.workflow.model import Step

NEW = "new"
# The names of a page's two inputs: an entry's name, and what it holds.
NAME, VALUE = "name", "value"
_NAME = Key(NAME, WORD, "", Message("Short name"), hint=Message("It is written without accents or spaces."))
_DERIVED_NAME = _NAME.but(is_rare=True, hint=Message("Leave blank to have it made from the words above."))


@dataclass(frozen=True)
class Part:
    panels: Panels
    step: Step
    key: Key  # for an entry, its list's key with the syntax of one entry
    path: Path
    address: tuple[str, ...]  # the path in a page's address, where an entry goes by its place
    data: Data = None
    parent: "Part | None" = None
    is_entry: bool = False

    @classmethod
    def whole(cls, panels: Panels, step: Step, path: Path, keys: Iterable[Key], data: Data) -> "Part":
        """Stand for the settings, a step or a question, from which addresses are counted."""
        return cls(panels, step, Key("", NODE.but(keys=tuple(keys)), ""), path, (), data)

    def inner(self, word: str) -> "Part | None":
        """Find the key or the entry that one word of an address names."""
        syntax, address = self.key.syntax, (*self.address, word)
        if self.is_new:
            return None
        if is_record(syntax):
            holder = self.data if isinstance(self.data, dict) else {}
            if not (key := syntax.keys_of(holder).get(word)):
                return None
            key = self.panels.fitted(key, self.step, holder)
            return Part(self.panels, self.step, key, (*self.path, word), address, holder.get(word), self)
        if not (entry := syntax.entry or syntax.values) or not self.key.label or not self.panels.has_entries(syntax):
            return None
        names: list[str | int] = list(self.data or {}) if syntax.values else list(range(len(as_list(self.data))))
        key = self.key.but(name=VALUE, syntax=entry, is_required=False)
        if word == NEW:
            return Part(self.panels, self.step, key, (*self.path, len(names)), address, None, self, True)
        if (name := {str(place): name for place, name in enumerate(names)}.get(word)) is None:
            return None
        data = self.data[name] if isinstance(name, str) else as_list(self.data)[name]
        return Part(self.panels, self.step, key, (*self.path, name), address, data, self, True)

    def at(self, words: Iterable[str]) -> "Part | None":
        found: Part | None = self
        for word in words:
            found = found and found.inner(word)
        return found if found and found.has_page else None

    @property
    def has_page(self) -> bool:
        syntax = self.key.syntax
        is_setting = len(self.path) == 1 and self.panels.has_entries(syntax)
        return self.is_entry or (bool(self.key.label) and (syntax.input is Input.PAGE or is_setting))

    @property
    def pages_above(self) -> "list[Part]":
        above = self.parent
        return [*above.pages_above, *[above] * above.has_page] if above else []

    @property
    def is_new(self) -> bool:
        return self.is_entry and self.address[-1] == NEW

    @property
    def holder(self) -> "Part":
        """Give what holds an entry."""
        assert self.parent
        return self.parent

    @property
    def is_named(self) -> bool:
        return self.is_entry and bool(self.holder.key.syntax.values)

    @property
    def _naming_key(self) -> str | None:
        """Find the text from which a new entry's name is made, so that nobody has to think of one."""
        keys = self.key.syntax.keys_of({}) if self.is_named and not self.key.entry_name else {}
        return next((name for name in ("title", "label") if name in keys), None)

    @property
    def ways(self) -> dict[str, int]:
        """Say whether a list's entry can go up (-1) and down (1)."""
        if not self.is_entry or self.is_named or self.is_new:
            return {}
        places = range(len(as_list(self.holder.data)))
        return {name: way for name, way in (("up", -1), ("down", 1)) if int(self.path[-1]) + way in places}

    @property
    def heading(self) -> Message | str:
        if self.is_new:
            return self.key.adding
        if self.is_named:
            return self.panels.captions(self.holder.key, self.step, {self.path[-1]: self.data})[0]
        place = f"{int(self.path[-1]) + 1}/{len(as_list(self.holder.data))}" if self.is_entry else ""
        label = self.key.label or ""
        return Message("%(label)s (%(number)s)", label=label, number=place) if place else label

    @property
    def panel(self) -> Panel:
        syntax = self.key.syntax
        inside = syntax.but(input=None) if syntax.input is Input.PAGE else syntax
        is_plain = self.is_entry and not is_record(syntax)
        label = (self.key.value_label or self.key.label) if is_plain else self.key.label
        value = self.key.but(name=VALUE, syntax=inside, label=label, is_rare=False, fold=None)
        is_needed = is_plain or (self.is_entry and (not self.is_named or bool(syntax.short_for)))
        keys = [value.but(is_required=is_needed, hint=None)]
        data = {VALUE: self.data}
        if self._naming_key:
            keys.append(_DERIVED_NAME if self.is_new else _NAME.but(is_required=True, is_rare=True))
        elif self.is_named:
            keys.insert(0, (self.key.entry_name or _NAME).but(name=NAME, is_required=True))
        if self.is_named:
            data[NAME] = None if self.is_new else self.path[-1]
        panel = self.panels.over(keys, self.step, {name: each for name, each in data.items() if each is not None})
        return panel.without_links() if self.is_new else panel

    def save(self, document: YamlDocument, changes: dict[str, Data]) -> "Part":
        """Write what its panel changed, and give the part as it now is."""
        part = self._added(document, changes) if self.is_new else self
        if changes and not self.is_new:
            self._wrap_lone_entries(document)
            if VALUE in changes and (changes[VALUE] is not None or self.is_named):
                document.put(self.path, changes[VALUE] or {})
            elif VALUE in changes:
                self.remove(document)
            if NAME in changes:
                self._rename(document, changes[NAME])
        return part

    def _added(self, document: YamlDocument, given: dict[str, Data]) -> "Part":
        self.holder._wrap_lone_entries(document)
        path, place, value = self.path, self.path[-1], given.get(VALUE)
        if self.is_named:
            path = (*path[:-1], self._new_name(given))
            document.put(path, {} if value is None else value)
        else:
            document.append(path[:-1], value)
        if self.key.instead_of:
            document.update(path[:-2], {self.key.instead_of: None})
        return replace(self, path=path, address=(*self.address[:-1], str(place)), data=value)

    def _new_name(self, given: dict[str, Data]) -> str:
        if typed := given.get(NAME):
            return self._free_name(typed)
        if not (words := (lengthened(given.get(VALUE), self.key.syntax) or {}).get(self._naming_key)):
            label = self.key.syntax.keys_of({})[self._naming_key or ""].label
            raise Refusal(Message("%(label)s: %(value)s", label=label, value=Message("This cannot be left blank.")))
        return free_name(words, self.holder.data or (), VALUE)

    def _free_name(self, typed: str) -> str:
        return name_from(typed, set(self.holder.data or ()) - {self.path[-1]})

    def _rename(self, document: YamlDocument, typed: str) -> None:
        old, new = str(self.path[-1]), self._free_name(typed)
        if new == old:
            return
        if self.path[0] == "steps" and len(self.path) == 4 and old in (self.step.work.outputs() or ()):
            rewrite_uses(document, (self.step.name, old), new)
        self._follow(document, new)
        document.rename_key(self.path, new)

    def _follow(self, document: YamlDocument, new: str | None) -> None:
        """Change what depends on an entry that gets a new name, or with None is removed."""
        match self.path:
            case ("tables", str(table)):
                tables.follow_table(document, table, new)
            case ("tables", table, "columns", str(column)):
                tables.follow_column(document, ("tables", table), column, new)

    def remove(self, document: YamlDocument) -> None:
        """Remove it, with the lists and mappings that this leaves empty."""
        self._wrap_lone_entries(document)
        self._follow(document, None)
        gone = self
        while (above := gone.parent) and above.parent and not above.is_entry and len(document.get(above.path)) == 1:
            if above.key.is_required:
                raise Refusal(Message("The last one cannot be removed."))
            gone = above
        document.remove(gone.path)

    def move(self, document: YamlDocument, way: int) -> "Part":
        """Move a list's entry one place up (-1) or down (1)."""
        place = int(self.path[-1])
        self._wrap_lone_entries(document)
        document.move(self.path, self.path[:-1], place - 1 if way < 0 else place + 2)
        return replace(self, address=(*self.address[:-1], str(place + way)))

    def _wrap_lone_entries(self, document: YamlDocument) -> None:
        """Put a list around each lone entry on the way here, since a path counts places."""
        for depth, name in enumerate(self.path):
            lone = document.get(self.path[:depth])
            if isinstance(name, int) and lone is not None and not isinstance(lone, list):
                document.put(self.path[:depth], [lone])
