"""A function in the researcher's own project, named in YAML."""

import ast
import runpy
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from robust_qa.errors import require


@dataclass(frozen=True)
class Trick:
    file: Path  # receipts hold the digest of its code, so an edit trains again
    function: str
    options: dict[str, Any] = field(default_factory=dict, hash=False)  # its keyword arguments

    def __post_init__(self) -> None:
        object.__setattr__(self, "file", self.file.expanduser().resolve())  # for workers
        require(self.file.is_file(), f"there is no file {self.file}")
        try:
            body = ast.parse(self.file.read_bytes()).body
        except SyntaxError as error:
            raise ValueError(f"line {error.lineno} of {self.file} is not Python") from error
        names = {node.name for node in body if isinstance(node, ast.FunctionDef)}
        require(self.function in names, f"{self.file} defines no function {self.function}")

    def load(self) -> Callable[..., Any]:
        return partial(runpy.run_path(str(self.file))[self.function], **self.options)
