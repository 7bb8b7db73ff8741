"""Receipts: the record of what a node's outputs were made from.

A receipt is written last and covers the outputs too, so none vouches for a half-written file.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from robust_qa.errors import UserError
from robust_qa.execution.code import code_digest

FORMAT = 1
# A run serves a study that asks less of it: fewer sets predicted, or its weights not kept.
_MAY_HAVE_MORE, _SHOWS_IN_OUTPUTS = ("predict_on/", "examples/"), "keep_weights"


class Receipts:
    def __init__(self, folder: Path, catalog: CatalogProtocol, keep_results: bool) -> None:
        self.folder, self.catalog, self.keep_results = folder, catalog, keep_results

    def basis(self, node: Node) -> dict[str, Any]:
        """All that decides a node's outputs. Inputs go by argument, so renaming one is free."""
        arguments: dict[str, str] = dict(node._inputs)  # type: ignore[arg-type]
        parameters = {k: v for k, v in arguments.items() if v.startswith("params:")}
        return {
            "parameters": {
                **{key: plain(self.catalog.load(name)) for key, name in parameters.items()},
                **plain(getattr(node.func, "constants", {})),
            },
            "inputs": {k: self._digest(v) for k, v in arguments.items() if k not in parameters},
            "code": code_digest(node.func),
        }

    def reason_to_run(self, node: Node) -> str | None:
        """None if the stored outputs are what running the node would give."""
        try:
            receipt = json.loads(self._path(node).read_bytes())
        except (FileNotFoundError, ValueError):
            return "not yet done"
        if receipt["format"] > FORMAT:
            raise UserError(f"{self.folder} was written by a later robust-qa; upgrade to use it.")
        basis = self.basis(node)
        if changed := list(_differences(receipt["parameters"], basis["parameters"])):
            return f"{', '.join(dict.fromkeys(changed[:3]))} changed"
        needed = {key for key in receipt["inputs"] if not key.startswith(_MAY_HAVE_MORE)}
        for key in sorted(needed | basis["inputs"].keys()):
            if receipt["inputs"].get(key) != basis["inputs"].get(key):
                return f"its input {dict(node._inputs).get(key, key)} changed"  # type: ignore[arg-type]
        for name in node.outputs:
            if receipt["outputs"].get(name) != self._digest(name):
                return f"its output {name} is missing or was altered"
        if receipt["code"] != basis["code"] and not self.keep_results:
            return "its code changed"
        return None

    def forecast(self, pipeline: Pipeline) -> dict[str, str | None]:
        """Each node's reason to run, counting those that an earlier node would give it."""
        reasons: dict[str, str | None] = {}
        remade: set[str] = set()
        for node in pipeline.nodes:
            reasons[node.name] = self.reason_to_run(node)
            if not reasons[node.name] and (waiting := [n for n in node.inputs if n in remade]):
                reasons[node.name] = f"unless {waiting[0]} comes out the same"
            if reasons[node.name]:
                remade.update(node.outputs)
        return reasons

    def write(self, node: Node, basis: Mapping[str, Any]) -> None:
        outputs = {name: self._digest(name) for name in node.outputs}
        draft = self._path(node).with_suffix(".draft")
        draft.write_text(json.dumps({"format": FORMAT, **basis, "outputs": outputs}, indent=1))
        draft.replace(self._path(node))

    def _path(self, node: Node) -> Path:
        return self.folder / f"{node.name}.json"

    def _digest(self, name: str) -> str:
        dataset: Any = self.catalog.get(name)
        if hasattr(dataset, "identity"):
            parts = dataset.identity()
        else:
            parts = {str(index): path for index, path in enumerate(paths_of(dataset))}
        digests = {k: path_digest(v) if isinstance(v, Path) else v for k, v in parts.items()}
        return hashlib.sha256(json.dumps(digests, sort_keys=True).encode()).hexdigest()


def paths_of(dataset: Any) -> list[Path]:
    return dataset.paths() if hasattr(dataset, "paths") else [Path(dataset._filepath)]


def path_digest(path: Path) -> str:
    if path.is_dir():
        files = sorted(p for p in path.iterdir() if not p.name.startswith("."))
        return ";".join(f"{file.name}:{path_digest(file)}" for file in files)
    if not path.exists():
        return "missing"
    status = path.stat()
    return _file_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _file_digest(path: Path, *_state: int) -> str:
    """Read once for each state of the file, however many nodes take it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def plain(value: Any) -> Any:
    """As JSON holds it. Fields at their defaults are left out, so a new field changes nothing."""
    if is_dataclass(value):
        return {
            field.name: plain(getattr(value, field.name))
            for field in fields(value)
            if getattr(value, field.name) != field.default and field.name != _SHOWS_IN_OUTPUTS
        }
    if isinstance(value, Mapping):
        return {str(key): plain(own) for key, own in value.items()}
    return [plain(own) for own in value] if isinstance(value, tuple | list) else value


def _differences(old: Any, new: Any, key: str = "parameters") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for inner in sorted(old.keys() | new.keys()):
            # A new field that is an empty mapping by default changes nothing either.
            yield from _differences(old.get(inner, {}), new.get(inner, {}), inner)
    elif old != new:
        yield key
