"""A digest of the code behind a node, which comments, messages and other modules leave alone."""

import ast
import hashlib
import inspect
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from robust_qa.files.digests import text_digest

PACKAGE = Path(__file__).parents[2]
# `adapt` also words and draws its results. That is no reason to train again, so these modules
# count only for a function that imports them itself.
_PRESENTATION = {f"robust_qa.{name}" for name in ("adaptation.card", "adaptation.report")}


def code_digest(function: Callable) -> str:
    """Read from disk once in a process, so ask before an editor can change what was imported."""
    function = inspect.unwrap(function)
    return _digest(function.__module__, function.__name__, PACKAGE)


def script_digest(path: Path) -> str:
    """Of one file of the user's, without the modules that it imports."""
    return text_digest(ast.unparse(_without_prose(path)))


@cache
def _digest(module: str, function: str, package: Path) -> str:
    """The function, what it uses of its own module, and all project modules that those import."""
    trees = _definitions(module, function, package)
    pending = [name for tree in trees for name in _imports(tree, package)]
    modules: set[str] = set()
    while pending:
        if (name := pending.pop()) not in modules:
            modules.add(name)
            pending += set(_imports(_parse(name, package), package)) - _PRESENTATION
    digest = hashlib.sha256()
    for tree in trees:
        digest.update(ast.unparse(tree).encode())
    for name in sorted(modules):
        digest.update(_module_digest(name, package))
    return digest.hexdigest()


@cache
def _module_digest(module: str, package: Path) -> bytes:
    tree, folder = _parse(module, package), _path(module, package).parent
    digest = hashlib.sha256(ast.unparse(tree).encode())
    # A template is code too. It counts if the module names it, as do the word lists beside it.
    named = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    for path in sorted(folder.iterdir()):
        if (path.name in named or path.suffix == ".toml") and path.is_file():
            digest.update(path.read_bytes())
    return digest.digest()


def _path(module: str, package: Path) -> Path:
    base = package.parent.joinpath(*module.split("."))
    return base / "__init__.py" if base.is_dir() else base.with_suffix(".py")


@cache
def _parse(module: str, package: Path) -> ast.Module:
    return _without_prose(_path(module, package))


def _without_prose(path: Path) -> ast.Module:
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        documented = ast.Module | ast.ClassDef | ast.FunctionDef
        if isinstance(node, documented) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
        if _is_message(node):
            for text in ast.walk(node):
                if isinstance(text, ast.JoinedStr):
                    text.values = []
                elif isinstance(text, ast.Constant) and isinstance(text.value, str):
                    text.value = ""
    return tree


def _is_message(node: ast.AST) -> bool:
    called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
    return isinstance(node, ast.Raise) or called == "require" or called.startswith("log.")


def _imports(tree: ast.AST, package: Path) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (a.name for a in node.names if a.name.split(".")[0] == package.name)
        elif isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == package.name:
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if _path(submodule, package).exists() else node.module or ""


def _definitions(module: str, function: str, package: Path) -> list[ast.AST]:
    """The top-level statements of `module` that `function` reaches, and none of its neighbours."""
    defined: dict[str, ast.AST] = {}
    for node in _parse(module, package).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined[node.name] = node
        elif isinstance(node, ast.ImportFrom):
            defined |= {a.asname or a.name: ast.ImportFrom(node.module, [a], 0) for a in node.names}
        elif isinstance(node, ast.Import):
            defined |= {(a.asname or a.name).split(".")[0]: ast.Import([a]) for a in node.names}
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            stored = [n for n in ast.walk(node) if isinstance(n, ast.Name)]
            defined |= {name.id: node for name in stored if isinstance(name.ctx, ast.Store)}
    reached, pending = set(), [function]
    while pending:
        if (name := pending.pop()) in defined and name not in reached:
            reached.add(name)
            pending += [node.id for node in ast.walk(defined[name]) if isinstance(node, ast.Name)]
    return [defined[name] for name in sorted(reached)]
