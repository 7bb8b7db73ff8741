"""A list where a variant takes one value becomes a variant for each value."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from itertools import product
from math import prod
from typing import Any, get_origin

from omegaconf import OmegaConf

from robust_qa.errors import UserError
from robust_qa.files.store.digests import leaves
from robust_qa.studies.kinds import Ensemble, Finetuning, Mixture

MOST_IN_A_SWEEP = 1000


def _list_keys(kind: Any) -> Iterator[str]:
    for field in fields(kind):
        if is_dataclass(field.type):
            yield from _list_keys(field.type)
        elif get_origin(field.type) is tuple:
            yield field.name


_LISTS = {"seeds", *(key for kind in (Finetuning, Mixture, Ensemble) for key in _list_keys(kind))}


def _axes(entry: Any) -> dict[tuple[str, ...], list[Any]]:
    """A key that takes a list anyway is swept by a list of lists."""
    return {
        tuple(map(str, path)): value
        for path, value in leaves(entry)
        if path
        and isinstance(value, list)
        and value
        and (path[-1] not in _LISTS or all(isinstance(item, list) for item in value))
    }


def _word(value: Any) -> str:
    text = re.sub(r"(?<![^ \[])-(?=\d)", "minus ", str(value).lower())
    return "_".join(re.findall(r"[a-z0-9]+(?:-[a-z0-9]+)*", text)) or "none"


def _members(name: str, entry: Any) -> dict[str, Any]:
    axes, members = _axes(entry), {}
    if (count := prod(map(len, axes.values()))) > MOST_IN_A_SWEEP:
        raise UserError(f"The sweep {name} has {count} variants; keep it to {MOST_IN_A_SWEEP}.")
    for values in product(*axes.values()):
        member, words = OmegaConf.create(entry), [name]
        for path, value in zip(axes, values, strict=True):
            OmegaConf.update(member, ".".join(path), value, merge=False)
            words.append(f"{path[-1]}_{_word(value)}")
            if member.get("title"):
                member.title = f"{member.title}, {path[-1]} {'none' if value is None else value}"
        members["-".join(words)] = OmegaConf.to_container(member)
    if len(members) < count:
        raise UserError(f"The sweep {name} lists a value twice; remove one.")
    return members


def _with_contrasts_spread(comparison: Any, sweeps: Mapping[str, Mapping[str, Any]]) -> Any:
    """Two sweeps are contrasted where their values agree; a sweep and a variant, at each value."""
    if not isinstance(comparison, Mapping) or not isinstance(comparison.get("contrasts"), Mapping):
        return comparison
    contrasts = {}
    for label, pair in comparison["contrasts"].items():
        names = [str(name) for name in pair] if isinstance(pair, list) else []
        swept = [{m.removeprefix(n): m for m in sweeps[n]} for n in names if n in sweeps]
        if not swept:
            contrasts[label] = pair
            continue
        endings = [ending for ending in swept[0] if ending in swept[-1]]
        if not endings:
            raise UserError(f"The sweeps of {label!r} share no value; name two of their variants.")
        for ending in endings:
            values = ending.replace("-", ", ", 1).replace("_", " ")
            contrasts[f"{label}{values}"] = [n + ending if n in sweeps else n for n in names]
    return {**comparison, "contrasts": contrasts}


def with_sweeps_expanded(tree: Mapping[str, Any]) -> Mapping[str, Any]:
    """A sweep's name then stands for all its variants in `run`, comparisons and ensembles."""
    variants, comparisons = tree.get("variants"), tree.get("comparisons") or {}
    if not isinstance(variants, Mapping) or not isinstance(comparisons, Mapping):
        return tree  # validation says what is wrong
    variants = {str(name): entry for name, entry in variants.items()}
    sweeps = {name: _members(name, entry) for name, entry in variants.items() if _axes(entry)}
    if not sweeps:
        return tree

    def spread(section: Any, *keys: str) -> Any:
        for key in keys:
            names = section.get(key) if isinstance(section, Mapping) else None
            if isinstance(names := names.split() if isinstance(names, str) else names, list):
                section = {**section, key: [m for n in names for m in sweeps.get(str(n), [n])]}
        return section

    expanded = {}
    for name, entry in variants.items():
        for member, settings in sweeps.get(name, {name: entry}).items():
            if member in expanded:
                raise UserError(f"A sweep makes a second variant named {member}; rename one.")
            expanded[member] = spread(settings, "members", "experts")
    # Named in `run`, a sweep is a comparison of its own.
    compared: dict[str, Any] = {}
    for name, members in sweeps.items():
        (path, values), *others = _axes(variants[name]).items()
        numeric = not others and "options" not in path and {*map(type, values)} <= {int, float}
        compared[name] = {
            "variants": [*members],
            "title": variants[name].get("title") or "",
            "sweep": ".".join(path) if numeric else None,
        }
    for name, entry in comparisons.items():
        compared[name] = _with_contrasts_spread(spread(entry, "variants"), sweeps)
    return {**tree, "variants": expanded, "comparisons": compared}
