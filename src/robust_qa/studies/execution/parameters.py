"""Validate a study's parameter tree."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from omegaconf import OmegaConf
from pydantic import TypeAdapter, ValidationError

from robust_qa.errors import UserError
from robust_qa.files.store.digests import described
from robust_qa.finetuning.settings import Adaptation
from robust_qa.flat_settings import INLINE
from robust_qa.studies.data import Corpus
from robust_qa.studies.execution.sweeps import with_sweeps_expanded
from robust_qa.studies.kinds import Ensemble, Finetuning, Mixture
from robust_qa.studies.study import Execution, Study, Variant
from robust_qa.studies.variants import unknown

Kind = TypeVar("Kind")
_adapter: Callable[[Any], TypeAdapter] = cache(TypeAdapter)
_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)
_STUDY_KEYS = ("seeds", "execution")  # beside the fields of Study
_VARIANT_KEYS = ("seeds", "title")  # beside those of its kind
_PATH_LISTS = "adapt.files.paths", "adapt.files.documents", "corpus.documents"
_LOOKS_MISSPELT = 0.78  # difflib's ratio, which is 0.8 for one wrong letter in five
_PARTS = "data", "recipe", "predicting", "per_domain", "search"  # which the YAML does not name


def parse_study(tree: Mapping[str, Any], env: str) -> tuple[Study, Execution]:
    tree = with_sweeps_expanded(tree)
    for key in own_keys(tree):
        _refuse_if_meant_for_us(str(key))
    if validated(Corpus, tree.get("corpus") or {}, "corpus").of_tables:
        tree = {
            **tree,
            "defaults": {**_as_adapt(), **_mapping(tree.get("defaults") or {}, "defaults")},
        }
    rest = {key: tree[key] for key in _keys(Study) if key in tree and key != "variants"}
    study = validated(Study, {"name": env, **rest}, "")
    variants = {
        str(name): _variant(f"variants.{name}", entry or {}, tree)
        for name, entry in _mapping(tree.get("variants") or {}, "variants").items()
    }
    try:
        study = replace(study, variants=variants)
    except ValueError as error:
        raise UserError(f"In variants, {error}.") from error
    return study, validated(Execution, tree.get("execution") or {}, "execution")


def _as_adapt() -> dict[str, Any]:
    """A study of tables starts from the settings of `robust-qa adapt`, not from the course's."""
    usual = Adaptation()
    keys = described(usual.recipe) | described(usual.predicting)
    return keys | {"adapt": True, "start": usual.starts[0], "train": ["train"]}


def own_keys(tree: Mapping[str, Any]) -> list[str]:
    """The parameters that the user has added, for pipelines and hooks of their own."""
    return [key for key in tree if key not in (*_keys(Study), *_STUDY_KEYS)]


def _refuse_if_meant_for_us(key: str) -> None:
    own = "or, if it is a parameter of your own,"
    if key in _keys(Finetuning) and key != "seed":
        raise UserError(f"Move the key {key} under defaults {own} under a key of your own.")
    ours = [*_keys(Study), *_STUDY_KEYS]
    swapped = [name for name in ours if sorted(name) == sorted(key.lower())]
    if close := swapped or get_close_matches(key.lower(), ours, 1, cutoff=_LOOKS_MISSPELT):
        raise UserError(
            f"There is no key in the parameters named {key}; did you mean {close[0]}? "
            "A parameter of your own needs a name that is less like it."
        )


def _variant(where: str, entry: Any, tree: Mapping[str, Any]) -> Variant:
    keys = {key: value for key, value in _mapping(entry, where).items() if key not in _VARIANT_KEYS}
    if "seed" in keys or "seed" in (tree.get("defaults") or {}):
        raise UserError(f"{where} is given a seed; write `seeds: [{keys.get('seed', 0)}]` instead.")
    settings: Finetuning | Mixture | Ensemble
    if "members" in keys:
        settings = validated(Ensemble, keys, where, also=("title",))
    elif keys.keys() & {"gate", "experts"}:
        settings = validated(Mixture, keys, where, also=_VARIANT_KEYS)
    else:
        merged = OmegaConf.to_container(OmegaConf.merge(tree.get("defaults") or {}, keys))
        settings = validated(Finetuning, merged, where, also=_VARIANT_KEYS)
    title = validated(str, entry.get("title") or "", f"{where}.title")
    seeds = entry.get("seeds", tree.get("seeds", 1))
    seeds = list(range(seeds)) if isinstance(seeds, int) else seeds
    where = f"{where}.seeds" if "seeds" in entry else "seeds"
    try:
        return Variant(settings, validated(tuple[int, ...], seeds, where), title)
    except ValueError as error:
        raise UserError(f"In {where}, {error}.") from error


def _mapping(value: Any, where: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise UserError(f"{where} must hold keys and values, not {value!r}.")
    return value


def validated(kind: type[Kind], value: Any, where: str, also: tuple[str, ...] = ()) -> Kind:
    try:
        return _adapter(kind).validate_python(_tidied(kind, value, where, also))
    except ValidationError as error:
        first = error.errors()[0]
        path = (str(part) for part in first["loc"] if part not in _PARTS)
        key = ".".join(filter(None, (where, *path)))
        if first["type"] == "value_error":
            cause = first["msg"].removeprefix("Value error, ")
            raise UserError(f"In {key or 'the parameters'}, {cause}.") from error
        if first["type"] == "missing":
            raise UserError(f"The parameter {key} is missing; add it.") from error
        cause = first["msg"][0].lower() + first["msg"][1:]
        raise UserError(f"The parameter {key} cannot be {first['input']!r}: {cause}.") from error


def _keys(kind: Any) -> list[str]:
    parts = (_keys(f.type) if f.metadata == INLINE else [f.name] for f in fields(kind))
    return [key for part in parts for key in part]


def _tidied(kind: Any, value: Any, where: str, also: tuple[str, ...] = ()) -> Any:
    """Refuse unknown keys, deal keys to their parts, and read `a b` as a list.

    `--params` splits at every comma, so it has no other way to give one.
    """
    inside = f"{where}." if where else ""
    if isinstance(kind, UnionType) and isinstance(value, Mapping):
        kind = get_args(kind)[0]  # a section that may be null
    if is_dataclass(kind) and isinstance(value, Mapping):
        for key in value:
            if key not in (known := _keys(kind)):
                raise unknown(f"key in {where or 'the parameters'}", str(key), [*known, *also])
        tidied = {}
        for field in fields(kind):
            name, inner = field.name, _hints(kind)[field.name]
            if field.metadata == INLINE:
                part = {key: value[key] for key in _keys(inner) if key in value}
                tidied[name] = _tidied(inner, part, where)
            elif name in value:
                tidied[name] = _tidied(inner, value[name], inside + name)
        return tidied
    if get_origin(kind) is dict and isinstance(value, Mapping):
        inner = get_args(kind)[1]
        return {str(key): _tidied(inner, entry, f"{inside}{key}") for key, entry in value.items()}
    if where in _PATH_LISTS and isinstance(value, str) and Path(value).exists():
        return [value]  # one path, with a space in it
    if get_origin(kind) is tuple and isinstance(value, str | int | float):
        return str(value).split()
    if isinstance(value, int | float) and str in (kind, *get_args(kind)):
        return str(value)  # a study or a folder may be called 2027
    return value
