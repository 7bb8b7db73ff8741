"""What a user's own table lacks: rows for new documents, and the cells of new columns."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from robust_qa.errors import UserError
from robust_qa.files.digests import file_digest
from robust_qa.files.headings import name_key
from robust_qa.tables.cells import Row
from robust_qa.tables.grid import joined, name_matcher
from robust_qa.tables.items import ItemShape
from robust_qa.tables.loading import load_tables
from robust_qa.task.examples import name_some
from robust_qa.task.words import folded
from robust_qa.values import kind_name

log = logging.getLogger(__name__)


class Register:
    """`fields`, `document_heading` and `shape` are the model's."""

    def __init__(
        self,
        tables: Sequence[Path],
        files: Mapping[str, Path],
        fields: Sequence[str],
        document_heading: str,
        shape: ItemShape | None,
    ) -> None:
        loaded, own = load_tables(tables, files, shape.fields if shape else (), document_heading)
        self.files, self.grid = files, joined([table.own for table in loaded])
        # Items that the register has no place for go on a sheet of their own.
        self.shape = shape and (own or replace(shape, place="sheet", title=""))
        named = {name_key(heading): heading for heading in self.grid.fields}
        own_names = {h: h if h in self.grid.fields else named.get(name_key(h)) for h in fields}
        self.headings = {h: name for h, name in own_names.items() if name}  # by the model's
        if not self.headings and not (shape and own):
            raise UserError(f"Give {tables[0]} the model's headings: {name_some(fields, 10)}.")
        if unused := [heading for heading in fields if heading not in self.headings]:
            log.warning("Left out, as %s has no such column: %s.", tables[0], name_some(unused))

        meant, lines = name_matcher(files), [row for table in loaded for row in table.lines.rows]
        for row in self.grid.rows + lines:
            row.document = meant(row.document) or row.document
        self.done = {row.document for row in lines if any(row.cells.values())} | {
            row.document
            for row in self.grid.rows
            if row.confirmed or any(map(row.cells.get, self.headings.values()))
        }
        self.new_columns = [
            heading
            for heading in self.headings.values()
            if self.done & set(files) and not any(row.cells.get(heading) for row in self.grid.rows)
        ]
        self.lacking = {
            n: path for n, path in files.items() if self.new_columns or n not in self.done
        }

    def rows(self, filled: Iterable[Row]) -> Iterator[Row]:
        """In its columns. A new column has a line for each of its rows, to go beside them."""
        by_name = {row.document: row for row in filled}
        listed = [
            row.document for row in self.grid.rows if self.new_columns or row.document in by_name
        ]
        duplicates = self._duplicates([row for n, row in by_name.items() if n not in self.done])
        for name, reason in duplicates.items():
            log.warning("%s: %s", name, reason)
        if self.new_columns:
            log.warning(
                "Check %s, and then paste it beside your rows.", name_some(self.new_columns)
            )
        for name in listed + sorted(by_name.keys() - set(listed)):
            row, is_new = by_name.pop(name, Row("", name, [])), name not in self.done
            cells = [
                replace(cell, field=heading)
                for cell in row.cells.values()
                if (heading := self.headings.get(cell.field))
                and (is_new or heading in self.new_columns)
            ]
            if reason := duplicates.get(name, ""):
                cells = [
                    replace(c, check=True, reason=f"{reason} {c.reason or ''}".strip())
                    for c in cells
                ]
            items = row.items if is_new else ()
            yield Row(self.grid.document_heading, name, cells, self.grid.layout, items)

    def _duplicates(self, new: Sequence[Row]) -> dict[str, str]:
        reasons = {}
        for field, heading in self.headings.items():
            values = [(row.cells.get(heading, ""), row.document) for row in self.grid.rows]
            if _are_identifiers([value for value, _ in values if folded(value)]):
                seen = {folded(value): name for value, name in values}
                for row in new:
                    first = seen.setdefault(folded(row[field]), row.document)
                    if folded(row[field]) and first != row.document:
                        reasons[row.document] = (
                            f"It has the same {heading} as {first}, {row[field]}."
                        )
        by_size = defaultdict(list)  # so that most files need not be read
        for name in sorted(self.files, key=lambda name: name not in self.done):
            if self.files[name].is_file():
                by_size[self.files[name].stat().st_size].append(name)
        for names in (own for own in by_size.values() if own[1:] and own[-1] not in self.done):
            seen = {}
            for name in names:
                with suppress(OSError):  # its row says that it cannot be read
                    first = seen.setdefault(file_digest(self.files[name]), name)
                    if first != name and name not in self.done:
                        reasons[name] = f"It is the same file as {first}."
        return reasons


def _are_identifiers(values: Sequence[str]) -> bool:
    """Codes that hardly repeat. Whole amounts are told from them by being round."""
    codes = [
        value
        for value in set(values)
        if len(value) > 3
        and (value.isdigit() or (kind_name(value) == "text" and len(value.split()) < 3))
        and any(map(str.isdigit, value))
    ]
    is_round = 2 * sum(code.isdigit() and code[-1] == "0" for code in codes) > len(codes)
    return len(codes) > 0.8 * len(values) and not is_round
