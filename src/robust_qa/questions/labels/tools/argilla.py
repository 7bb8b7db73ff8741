"""Argilla 1 and 2, nested and flattened. Only submitted responses count; suggestions never do."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from robust_qa.questions.labels.columns import Columns, name_key
from robust_qa.questions.labels.printed import parsed
from robust_qa.questions.labels.records import Record, Response, text_of
from robust_qa.questions.labels.tools.forms import (
    keyed,
    listed,
    question_record,
    span_responses,
    typed_response,
)

_USER = re.compile(r"""[\s\[]*\{.*?["']user_id["']""", re.DOTALL)


def recognises(names: set[str]) -> bool:
    return not names.isdisjoint(("externalid", "serverid", "fields")) or any(
        name.endswith(("responses", "suggestion")) or name.startswith("responses") for name in names
    )


def records(row: dict[str, Any], columns: Columns, place: str) -> list[Record]:
    given, fields = list(_responses(row, place)), parsed(row.get("fields"))
    nested = isinstance(fields, dict) and bool(row.keys() & {"responses", "suggestions"})
    marked = any(
        name.endswith((".responses", ".suggestion", "-suggestion", "_server_id")) for name in row
    )
    if not (given or nested or marked):
        return []
    data = fields if nested else row
    record = question_record(data, columns, place, "Argilla")
    record.id = record.id or text_of(row.get("external_id") or row.get("id"), "id", place)
    if (status := name_key(str(row.get("status")))) in ("pending", "discarded"):
        record.withheld = f"is {status}"
        return [record]
    if sum(state is None for *_, state in given) > len({question for question, *_ in given}):
        record.caveat = (
            "this export does not say which responses are drafts or discarded, so all count; "
            "export with flatten=True to leave them out"
        )
    for question, value, state in given:
        if state not in (None, "submitted"):
            continue
        if isinstance(value, dict):  # `datasets` stores a list of spans as lists of their parts
            value = _transposed(value)
        if isinstance(value, list) and all("start" in keyed(span) for span in value):
            record.responses += span_responses(question, value, record) or [Response(question, [])]
        elif isinstance(value, str):
            record.responses.append(typed_response(question, value, record))
    record.withheld = "" if record.responses else "has no submitted response"
    return [record]


def _responses(row: dict[str, Any], place: str) -> Iterator[tuple[str, Any, Any]]:
    """Each response's question, value and status."""
    for name, cell in row.items():
        nested = parsed(cell) if name == "responses" and "fields" in row else None
        if name.endswith(".responses"):  # 2, flattened
            states = listed(row.get(f"{name}.status"), place)
            for value, state in zip_longest(listed(cell, place), states):
                yield name.removesuffix(".responses"), value, state
        elif isinstance(nested, dict):  # 2
            for question, responses in nested.items():
                for response in map(keyed, listed(responses, place)):
                    yield question, response.get("value"), response.get("status")
        elif isinstance(nested, list):  # 1
            for response in map(keyed, nested):
                for question, value in keyed(response.get("values")).items():
                    yield question, keyed(value).get("value"), response.get("status")
        elif isinstance(cell, str | list | dict) and _USER.match(str(cell)):  # 1, flattened
            cell = parsed(cell)
            responses = _transposed(cell) if isinstance(cell, dict) else listed(cell, place)
            for response in map(keyed, responses):
                if "value" in response:
                    yield name.removeprefix("responses."), response["value"], response.get("status")


def _transposed(lists: dict[str, Any]) -> list[dict[str, Any]]:
    parts = [part if isinstance(part, list) else [part] for part in lists.values()]
    return [dict(zip(lists, item, strict=True)) for item in zip_longest(*parts)]
