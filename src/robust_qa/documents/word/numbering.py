"""The numbers that Word puts before clauses. The file holds only the rules for counting them."""

import re
from collections import defaultdict
from typing import Any

from robust_qa.documents.markup import numeral

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


def value_of(element: Any, *path: str) -> str | None:
    """The `w:val` of the element at that path below this one; "1" where it has none."""
    found = None if element is None else element.find("/".join(W + step for step in path))
    return None if found is None else found.get(f"{W}val", "1")


class Numbering:
    def __init__(self, root: Any) -> None:
        definitions = {one.get(f"{W}abstractNumId"): one for one in root.iter(f"{W}abstractNum")}
        by_style = {value_of(one, "styleLink"): one for one in definitions.values()}
        self._lists: dict[str, tuple[Any, dict[int, Any]]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        # Lists that share a definition count on from one another.
        self._counts: dict[Any, dict[int, int]] = defaultdict(dict)
        for one in root.iter(f"{W}num"):
            name, definition = one.get(f"{W}numId"), definitions.get(value_of(one, "abstractNumId"))
            if definition is None:
                continue
            if linked := value_of(definition, "numStyleLink"):
                definition = by_style.get(linked, definition)
            levels = [*definition.iter(f"{W}lvl"), *one.iter(f"{W}lvl")]
            self._lists[name] = definition, {int(rule.get(f"{W}ilvl")): rule for rule in levels}
            for override in one.iter(f"{W}lvlOverride"):
                if start := value_of(override, "startOverride"):
                    self._restarts[name, int(override.get(f"{W}ilvl"))] = int(start)

    def next_number(self, name: str | None, level: str | None, style: str | None) -> str:
        """Such as "2.1" or "(b)". A bullet has none."""
        if name not in self._lists:
            return ""
        definition, rules = self._lists[name]
        of_style = (at for at, rule in rules.items() if style and value_of(rule, "pStyle") == style)
        depth = int(level) if level else next(of_style, 0)
        if depth not in rules:
            return ""
        counts = self._counts[definition]
        for at in range(depth):
            counts.setdefault(at, _start(rules.get(at)))
        following = counts[depth] + 1 if depth in counts else _start(rules[depth])
        counts[depth] = self._restarts.pop((name, depth), following)
        for at in list(counts):
            if at > depth and value_of(rules.get(at), "lvlRestart") != "0":
                del counts[at]
        if value_of(rules[depth], "numFmt") == "bullet":
            return ""

        def written(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            form = None if value_of(rules[depth], "isLgl") else value_of(rules.get(at), "numFmt")
            if form == "decimalZero":
                return f"{counts.get(at, 1):02}"
            if form == "none":
                return ""
            return numeral(counts.get(at, 1), _STYLES.get(form or "", "1"))

        return re.sub(r"%(\d)", written, value_of(rules[depth], "lvlText") or "")


def _start(rule: Any) -> int:
    return int(value_of(rule, "start") or 1)
