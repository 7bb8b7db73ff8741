"""Which variants a study needs, and whether they fit together."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import reduce
from typing import Any

from robust_qa.errors import UserError
from robust_qa.files.store.digests import described, leaves
from robust_qa.flat_settings import by_key
from robust_qa.hub import model_at_hand
from robust_qa.model.settings import ReaderSettings
from robust_qa.studies.curves import contrasts_by_size, curves_in
from robust_qa.studies.data import overlap
from robust_qa.studies.kinds import Ensemble, Finetuning, Mixture, Sources
from robust_qa.studies.study import Comparison, Study, Variant
from robust_qa.task.examples import TEST


@dataclass(frozen=True)
class Resolved:
    """A variant, or one cluster's expert of it, with everything that follows from its parents."""

    name: str
    title: str
    settings: Finetuning | Mixture | Ensemble
    seeds: tuple[int, ...]
    parents: tuple["Resolved", ...]  # its start, experts or members
    model: str  # the pretrained model at the root
    reader: ReaderSettings  # how its logits are made and decoded
    seen: Sources  # all that it or its parents learned from
    cluster_index: int | None = None

    @property
    def cluster(self) -> str | None:
        return self.settings.data.cluster if isinstance(self.settings, Finetuning) else None

    @property
    def adapts(self) -> bool:
        return isinstance(self.settings, Finetuning) and self.settings.per_domain.adapt

    @property
    def shares_a_run(self) -> bool:
        """Whether two of its seeds build on one trained run, and so are not independent."""
        return any(
            parent.shares_a_run
            or (parent.seen and len({parent.seed_for(s) for s in self.seeds}) < len(self.seeds))
            for parent in self.parents
        )

    def value_of(self, key: str) -> float:
        """Of a key as the YAML has it, such as augment.copies."""
        first, *inner = key.split(".")
        return reduce(getattr, inner, by_key(self.settings)[first])

    def differs_from(self, other: "Resolved") -> set[str]:
        """The keys, as the YAML has them, in which the two have other values."""
        ours, theirs = (dict(leaves(described(v.settings))) for v in (self, other))
        return {".".join(key) for key in ours | theirs if ours.get(key) != theirs.get(key)}

    def seed_for(self, seed: int) -> int:
        """A child takes its parent's run of the same seed, or else the parent's first."""
        return seed if seed in self.seeds else self.seeds[0]


def unknown(kind: str, name: str, known: Collection[str]) -> UserError:
    close = get_close_matches(name, known, 1)
    hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known) or 'none'}."
    return UserError(f"There is no {kind} named {name}; {hint}")


def resolve(study: Study) -> tuple[dict[str, Resolved], dict[str, Comparison]]:
    """The variants that `run` needs, parents first, and its comparisons over their final names."""
    resolved: dict[str, Resolved] = {}
    parts = {
        part: (name, index)
        for name, variant in study.variants.items()
        for index, part in enumerate(_expert_names(study, name, variant))
    }

    def visit(names: Iterable[str], trail: tuple[str, ...] = ()) -> tuple[Resolved, ...]:
        found: list[Resolved] = []
        for name in names:
            if name in trail:
                raise UserError(f"The variant {name} starts from itself: {' > '.join(trail)}.")
            if name not in study.variants and name not in parts:
                raise unknown("variant", name, study.variants)
            origin, index = parts.get(name, (name, None))
            variant = study.variants[origin]
            if index is None and (experts := _expert_names(study, name, variant)):
                found += visit(experts, trail)
                continue
            if name not in resolved:
                parents = visit(_parent_names(variant, {*study.variants, *parts}), (*trail, name))
                resolved[name] = _join(study, name, variant, parents, index)
                _check(study, resolved[name])
            found.append(resolved[name])
        return tuple(found)

    comparisons = {}
    for name, comparison in _picked(study).items():
        members = tuple(dict.fromkeys(variant.name for variant in visit(comparison.variants)))
        contrasts = comparison.contrasts or _curve_contrasts(members, resolved)
        comparisons[name] = replace(comparison, variants=members, contrasts=contrasts)
        _check_comparison(name, comparisons[name], resolved)
    for key in ("submit", "seed_control"):
        name = getattr(study, key)
        if name and name not in study.variants and name not in parts:
            raise unknown(f"variant for {key}", name, study.variants)
        if name in study.variants and _expert_names(study, name, study.variants[name]):
            raise UserError(f"{key} names {name}, which is several experts; name one, as {name}_0.")
    if study.seed_control and any(isinstance(v.settings, Mixture) for v in resolved.values()):
        visit([study.seed_control])
    _check_titles(resolved.values())
    return resolved, comparisons


def learning_curves(names: Iterable[str], resolved: dict[str, Resolved]) -> dict[str, list[str]]:
    titles = {name: variant.title for name, variant in resolved.items()}
    return curves_in({name: resolved[name].settings for name in names}, titles)


def _curve_contrasts(names: Iterable[str], resolved: dict[str, Resolved]) -> dict[str, Any]:
    settings = {name: variant.settings for name, variant in resolved.items()}
    return contrasts_by_size(learning_curves(names, resolved), settings)


def _check_titles(variants: Iterable[Resolved]) -> None:
    first: dict[str, str] = {}
    for variant in variants:
        if (other := first.setdefault(variant.title, variant.name)) != variant.name:
            raise UserError(
                f"The variants {other} and {variant.name} are both called {variant.title!r}; "
                "give one another title."
            )


def _picked(study: Study) -> dict[str, Comparison]:
    for name in study.run:
        if name not in study.comparisons and name not in study.variants:
            raise unknown("comparison or variant", name, [*study.comparisons, *study.variants])
    picked = {name: study.comparisons[name] for name in study.run if name in study.comparisons}
    if loose := tuple(name for name in study.run if name not in picked):
        picked["variants"] = Comparison(loose, title="Variants")
    return picked


def _expert_names(study: Study, name: str, variant: Variant) -> list[str]:
    if not isinstance(variant.settings, Finetuning) or not variant.settings.data.cluster:
        return []
    if (cluster := variant.settings.data.cluster) not in study.clusterings:
        raise unknown("clustering", cluster, study.clusterings)
    return [f"{name}_{index}" for index in range(study.clusterings[cluster].k)]


def _parent_names(variant: Variant, known: Collection[str]) -> tuple[str, ...]:
    match variant.settings:
        case Ensemble(members=members):
            return members
        case Mixture(start=start, experts=experts):
            return (start,) if start else experts
        case Finetuning(start=start):
            return (start,) if start in known else ()


def _join(
    study: Study, name: str, variant: Variant, parents: tuple[Resolved, ...], index: int | None
) -> Resolved:
    settings = variant.settings
    seen = [source for parent in parents for source in parent.seen]
    if isinstance(settings, Finetuning):
        model = parents[0].model if parents else settings.start
        reader = _reader(study, settings, model)
        seen += settings.data.train if settings.learns else ()
    else:
        model, reader = parents[0].model, parents[0].reader
        seen += settings.train if isinstance(settings, Mixture) else ()
    seeds = (0,) if isinstance(settings, Ensemble) else variant.seeds
    title = variant.title or name
    if variant.title and index is not None:
        title += f" {index}"
    return Resolved(name, title, settings, seeds, parents, model, reader, tuple(seen), index)


def _reader(study: Study, finetuning: Finetuning, model: str) -> ReaderSettings:
    """As an adapted start was saved, but for the keys that the study changes."""
    folder = model_at_hand(model)
    saved = (folder and ReaderSettings.load(folder)) or ReaderSettings(no_answer_margin=None)
    reader = finetuning.predicting.over(saved)
    try:
        decoding = replace(saved.decoding, **described(study.decoding))
    except ValueError as error:
        raise UserError(f"With the decoding that {model} was saved with, {error}.") from error
    return replace(reader, decoding=decoding, windows=reader.windows.holding(decoding))


def _check(study: Study, variant: Resolved) -> None:
    def refuse(cause: str) -> UserError:
        return UserError(f"The variant {variant.name} {cause}.")

    settings, parents = variant.settings, variant.parents
    chosen_on = filter(None, [by_key(settings).get("select_on")])
    if leak := overlap((*variant.seen, *chosen_on), (*study.evaluate, TEST)):
        raise refuse(
            f"would be scored on {leak}, which it learns from or selects on; "
            "use another split, or cut one off with corpus.selection_share"
        )
    if study.corpus.of_tables:
        if not variant.adapts:
            raise refuse("must be one model with `adapt: true` to learn a table of fields")
        for key in ("cluster", "fixed_blends", "reread", "searched_windows"):
            if by_key(settings)[key]:
                raise refuse(f"cannot have {key}, which a table of fields has no use for")
        if study.corpus.sets and any("/" in s for s in (*variant.seen, *study.evaluate)):
            raise refuse("takes whole splits; choose the sets with corpus.domains")
    elif not by_key(settings).get("reader", True):
        raise refuse("needs its reader, which only tables of fields (corpus.documents) do without")
    elif any(by_key(settings).get(key) for key in ("without", "redraw_from")):
        raise refuse("has without or redraw_from, which are for tables of fields")
    if any(parent.adapts for parent in parents):
        raise refuse("builds on a variant with `adapt`, which is one model for each domain")
    single = [isinstance(parent.settings, Finetuning) for parent in parents]
    if isinstance(settings, Finetuning):
        if single not in ([], [True]):
            raise refuse(f"must start from one model, which {settings.start} is not")
        data = settings.data
        if data.cluster and (data.fresh_subsample or data.subsample):
            key = "subsample" if data.subsample else "fresh_subsample"
            raise refuse(f"cannot have {key}, since its clusters are cut from one draw")
        if data.augment.copies and not overlap(data.augment.of, data.train):
            raise refuse("augments none of the splits that it trains on; set augment.of")
        return
    if len({(parent.model, parent.reader.windows) for parent in parents}) > 1:
        raise refuse("mixes models with different starts or windows, whose tokens do not line up")
    if getattr(settings, "gate", None) == "joint" and any(
        parent.reader.reread for parent in parents
    ):
        raise refuse("has a joint gate, which reads once; drop reread from its experts")
    if isinstance(settings, Ensemble):
        if any(isinstance(parent.settings, Ensemble) for parent in parents):
            raise refuse("has an ensemble as a member; name that one's members instead")
    elif settings.start:
        if getattr(parents[0].settings, "gate", None) != "joint":
            raise refuse(
                f"must start from a mixture with a joint gate, which {settings.start} is not"
            )
        if any(parents[0].value_of(key) != variant.value_of(key) for key in ("layers", "hidden")):
            raise refuse(
                f"must have the layers and hidden of {settings.start}, whose gate it takes"
            )
    elif not all(single):
        raise refuse("takes only single models as experts")
    elif settings.gate in ("trained", "domain"):
        if leak := overlap(settings.train, tuple(s for parent in parents for s in parent.seen)):
            raise refuse(f"would judge its experts on {leak}, which they saw; choose another split")
    elif settings.gate == "cluster":
        clusterings = {parent.cluster for parent in parents}
        clustering = study.clusterings.get(clusterings.pop() or "")
        indices = [parent.cluster_index for parent in parents]
        if clusterings or not clustering or indices != list(range(clustering.k)):
            raise refuse("routes by cluster, so experts must name one variant that has `cluster`")


def _check_comparison(name: str, comparison: Comparison, resolved: dict[str, Resolved]) -> None:
    for variant in comparison.variants if comparison.sweep else ():
        try:
            float(resolved[variant].value_of(comparison.sweep or ""))
        except (KeyError, AttributeError, TypeError, ValueError) as error:
            raise UserError(
                f"comparisons.{name}.sweep must name a number in the recipe of {variant}, "
                "such as augment.copies."
            ) from error
    for label, pair in comparison.contrasts.items():
        for variant in pair:
            if variant not in comparison.variants:
                raise unknown(
                    f"variant in comparisons.{name} for {label!r}", variant, comparison.variants
                )
