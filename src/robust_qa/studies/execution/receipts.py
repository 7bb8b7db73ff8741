"""Receipts: the record of what a node's outputs were made from.

A receipt is written last and covers the outputs too, so none vouches for a half-written file.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from robust_qa.errors import UserError
from robust_qa.files.store.code import code_digest
from robust_qa.files.store.digests import described, digest, file_contents, leaves, path_digest
from robust_qa.files.store.finished import Store
from robust_qa.studies.study import FINDINGS

FORMAT = 2  # format 1 knew a trick's file by its bytes, comments included
# A run serves a study that asks less of it: fewer sets predicted, or its weights not kept.
_MAY_HAVE_MORE, _SHOWS_IN_OUTPUTS = ("predict_on/", "examples/"), "keep_weights"
_SINCE_0_6 = {"files", "documents"}  # inputs of a run on tables, which earlier receipts lack


class Receipts:
    def __init__(self, folder: Path, catalog: CatalogProtocol, keep_results: bool) -> None:
        self.store, self.catalog, self.keep_results = Store(folder), catalog, keep_results

    def basis(self, node: Node) -> dict[str, Any]:
        """All that decides a node's outputs. Inputs go by argument, so renaming one is free."""
        return {
            "parameters": self.parameters(node),
            "inputs": {key: self._digest(name) for key, name in data_inputs(node).items()},
            "code": code_digest(node.func),
        }

    def parameters(self, node: Node, format: int = FORMAT) -> dict[str, Any]:
        names = {k: v for k, v in _arguments(node).items() if v.startswith("params:")}
        loaded = {key: self.catalog.load(name) for key, name in names.items()}
        constants = vars(node.func)["constants"]
        return described(loaded | constants, path_digest if format == 1 else file_contents)

    def reason_to_run(self, node: Node) -> str | None:
        """None if the stored outputs are what running the node would give."""
        if not has_receipt(node):
            return "it is the project's own"
        if (receipt := self.store.load(node.name)) is None:
            return "not yet done"
        if receipt["format"] > FORMAT:
            raise UserError(f"{self.store.folder} is from a later robust-qa; upgrade to use it.")
        if changed := _changed_keys(
            receipt["parameters"], self.parameters(node, receipt["format"])
        ):
            return f"{', '.join(changed[:3])} changed"
        basis = self.basis(node)
        needed = {key for key in receipt["inputs"] if not key.startswith(_MAY_HAVE_MORE)}
        later = _SINCE_0_6 - receipt["inputs"].keys() if self.keep_results else set()
        for key in sorted((needed | basis["inputs"].keys()) - later):
            if receipt["inputs"].get(key) != basis["inputs"].get(key):
                return f"its input {_arguments(node).get(key, key)} changed"
        for name in node.outputs:
            if receipt["outputs"].get(name) != self._digest(name):
                return f"its output {name} is missing or was altered"
        # Tables and figures take moments, and a report needs them all from one release.
        kept = self.keep_results and node.namespace != FINDINGS
        if receipt["code"] != basis["code"] and not kept:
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
        self.store.save(node.name, {"format": FORMAT, **basis, "outputs": outputs})

    def _digest(self, name: str) -> str:
        dataset: Any = self.catalog.get(name)
        if hasattr(dataset, "identity"):
            parts = dataset.identity()
        else:
            parts = {str(index): path for index, path in enumerate(paths_of(dataset))}
        return digest(parts)


def has_receipt(node: Node) -> bool:
    """Only `wire` tells all that a node depends on. The user's nodes run each time, as in Kedro."""
    return hasattr(node.func, "constants")


def trains(node: Node) -> bool:
    return has_receipt(node) and "train" in node.tags


def _arguments(node: Node) -> dict[str, str]:
    return dict(node._inputs)  # type: ignore[arg-type]


def data_inputs(node: Node) -> dict[str, str]:
    return {key: name for key, name in _arguments(node).items() if not name.startswith("params:")}


def paths_of(dataset: Any) -> list[Path]:
    if hasattr(dataset, "paths"):
        return dataset.paths()
    return [Path(dataset._filepath)] if hasattr(dataset, "_filepath") else []


def _changed_keys(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Settings are compared by their keys, whichever argument of the node holds them."""
    before, after = (
        {(path[1:] or path, json.dumps(value, sort_keys=True)) for path, value in leaves(tree)}
        for tree in (old, new)
    )
    return sorted({path[-1] for path, _ in before ^ after} - {_SHOWS_IN_OUTPUTS})
