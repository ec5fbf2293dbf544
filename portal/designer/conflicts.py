"""Two changes to one draft: what they give together, and what their author must choose between where they disagree."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from portal.designer.difference import Change, changes_between
from portal.designer.editing.merging import Merged, merge
from portal.designer.editing.merging_lines import merge_lines
from portal.designer.validation import validate
from portal.errors import Refusal
from portal.workflow.renames import Rename, follow, noted_renames, renames_between, with_renames

MOST_CONFLICTS = 20


@dataclass(frozen=True)
class Edits:
    """Two texts of the draft `key`. `base` is what both began from, if it is still kept."""

    key: str
    base: str | None
    mine: str
    theirs: str

    def combined(self, mine_wins: Collection[int] | None = None) -> str | None:
        """Give both changes in one text, or None if they conflict and no choice is given, or do not fit together."""
        if self.base is None:
            return None
        if not self._all_load:
            return merge_lines(self.base, self.mine, self.theirs)
        merged = self._merge(self.base, mine_wins or ())
        return merged.text if merged and (mine_wins is not None or not merged.conflicts) else None

    def _merge(self, base: str, mine_wins: Collection[int]) -> Merged | None:
        """Merge three texts that load. Give None if the result would not."""
        with suppress(Refusal):
            merged = merge(base, self.mine, self.theirs, mine_wins)
            text = with_renames(merged.text, self._renames(base))
            if not validate(self.key, text).errors:
                return Merged(text, merged.conflicts)
        return None

    def _renames(self, base: str) -> list[Rename]:
        """List their renames, then mine under the names that theirs gave."""
        theirs = renames_between(base, self.theirs)
        mine = [(follow(old, theirs), follow(new, theirs)) for old, new in renames_between(base, self.mine)]
        return [*noted_renames(self.theirs), *((old, new) for old, new in mine if old != new)]

    def conflicts(self, language: str) -> list[list[Change]]:
        """Tell each conflict as what taking my value would change. Give none if only a whole text can be chosen."""
        kept = self._merge(self.base, ()) if self.base and self._all_load else None
        if not kept or kept.conflicts > MOST_CONFLICTS:
            return []
        told = [self._between(kept.text, self.combined([number]), language) for number in range(kept.conflicts)]
        return told if all(told) else []

    def difference(self, language: str) -> list[Change]:
        """Tell what replacing their whole text with mine would change."""
        return self._between(self.theirs, self.mine, language)

    @property
    def _all_load(self) -> bool:
        return not any(validate(self.key, text or "").errors for text in (self.base, self.mine, self.theirs))

    def _between(self, before: str, after: str | None, language: str) -> list[Change]:
        old, new = (validate(self.key, text or "").workflow for text in (before, after))
        return changes_between(old, new, language) if old and new else []
