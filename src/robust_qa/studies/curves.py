"""Learning curves: the variants of a comparison that differ in nothing but `subsample`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from robust_qa.studies.kinds import Ensemble, Finetuning, Mixture

Settings = Mapping[str, Finetuning | Mixture | Ensemble]  # by variant
SIZE = re.compile(r"-subsample_[^-]+|, subsample [^,]+")  # as a sweep adds it to a name or title


def curves_in(variants: Settings, titles: Mapping[str, str]) -> dict[str, list[str]]:
    """Each curve's variants, by its title."""
    groups: list[tuple[Finetuning, dict[float | None, str]]] = []
    for name, settings in variants.items():
        if not isinstance(settings, Finetuning) or not settings.learns or settings.data.cluster:
            continue
        whole = replace(settings, data=replace(settings.data, subsample=None))
        by_size = next((sizes for other, sizes in groups if other == whole), None)
        if by_size is None:
            groups.append((whole, by_size := {}))
        by_size.setdefault(settings.data.subsample, name)
    curves = [list(by_size.values()) for _, by_size in groups if len(by_size) > 1]
    return {SIZE.sub("", titles[names[0]]): names for names in curves}


def contrasts_by_size(
    curves: Mapping[str, Sequence[str]], variants: Settings
) -> dict[str, tuple[str, str]]:
    """Each later curve against the first, at the sizes that both have."""

    def size(name: str) -> str:
        settings = variants[name]
        assert isinstance(settings, Finetuning)
        return str(settings.data.subsample or "all")

    titles, contrasts = list(curves), {}
    for title in titles[1:]:
        baseline = {size(name): name for name in curves[titles[0]]}
        for name in curves[title]:
            if size(name) in baseline:
                label = f"{title} against {titles[0]}, subsample {size(name)}"
                contrasts[label] = name, baseline[size(name)]
    return contrasts
