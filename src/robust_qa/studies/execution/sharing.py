"""Runs that another study, or another variant, has already made are copied and not trained."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from kedro.io import CatalogProtocol
from kedro.pipeline.node import Node

from robust_qa.files.store.digests import digest
from robust_qa.files.store.finished import Store
from robust_qa.studies.execution.receipts import Receipts, data_inputs, paths_of


class SharedRuns:
    """An index from what decides a run to its files. Deleting it loses no result."""

    def __init__(self, project: Path, catalog: CatalogProtocol) -> None:
        self.store, self.catalog = Store(project / "data/09_receipts/.runs/1"), catalog
        self.store.folder.mkdir(parents=True, exist_ok=True)

    def offer(self, node: Node, basis: Mapping[str, Any]) -> None:
        paths = self._paths(node)
        entry = {"paths": [str(path) for path in paths], "digest": digest(paths)}
        self.store.save(_key(basis), entry)

    def take(self, node: Node, basis: Mapping[str, Any]) -> Path | None:
        """Returns where the files came from, if there were any that are still as they were made."""
        entry, targets = self.store.load(_key(basis)), self._paths(node)
        sources = [Path(path) for path in entry["paths"]] if entry else []
        if not entry or sources == targets or digest(sources) != entry["digest"]:
            return None
        for source, target in zip(sources, targets, strict=True):
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.rmtree(target, ignore_errors=True)
                shutil.copytree(source, target)
            else:
                shutil.copyfile(source, target)
        return sources[0].parent if digest(targets) == entry["digest"] else None

    def _paths(self, node: Node) -> list[Path]:
        datasets = (self.catalog.get(name) for name in node.outputs)
        return [path.resolve() for dataset in datasets for path in paths_of(dataset)]


def twins(nodes: Iterable[Node], receipts: Receipts) -> dict[str, Node]:
    """By name, the nodes that repeat an earlier one of these, and that one. No input is read."""
    first: dict[str, Node] = {}
    repeats = {}
    for node in nodes:
        parameters, inputs = receipts.parameters(node), data_inputs(node)
        key = _key({"parameters": parameters, "inputs": inputs, "code": node.func})
        if first.setdefault(key, node) is not node:
            repeats[node.name] = first[key]
    return repeats


def _key(basis: Mapping[str, Any]) -> str:
    """A run's name is only for its progress bar."""
    return digest({**basis, "parameters": {**basis["parameters"], "run": None}})
