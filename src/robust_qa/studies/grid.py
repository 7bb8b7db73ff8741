"""Expand a study into runs, each with its settings and the question sets that it reads."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from robust_qa.errors import UserError
from robust_qa.studies.data import (
    Augmented,
    ClusterPart,
    CorpusRequest,
    QuestionSet,
    Selection,
    WindowSet,
    overlap,
    slug,
    split_of,
)
from robust_qa.studies.kinds import Ensemble, Finetuning, Mixture, Sources, TrainingData
from robust_qa.studies.study import Comparison, Study
from robust_qa.studies.variants import Resolved, resolve, unknown
from robust_qa.task.examples import COURSE_SPLITS, SELECTION, TEST, VALIDATION
from robust_qa.task.search import EVERY_WINDOW


@dataclass(frozen=True)
class Run:
    variant: Resolved
    settings: Finetuning | Mixture
    parents: tuple[str, ...]  # the names of other runs
    train: WindowSet | None
    select: WindowSet | None
    predict: tuple[WindowSet, ...]
    domain: str = ""  # where each set of tables has a run of its own

    @property
    def name(self) -> str:
        name = run_name(self.variant, self.settings.recipe.seed)
        return f"{name}-{slug(self.domain)}" if self.domain else name


def run_name(variant: Resolved, seed: int) -> str:
    return f"{variant.name}.seed_{variant.seed_for(seed)}"


@dataclass(frozen=True)
class Grid:
    study: Study
    variants: dict[str, Resolved]
    comparisons: dict[str, Comparison]
    runs: tuple[Run, ...] = ()

    def selection(self, sources: Sources, fresh_seed: int | None = None) -> Selection:
        corpus, splits = self.study.corpus, {split_of(source) for source in sources}
        amounts = [
            (source, amount)
            for source, amount in corpus.subsample.items()
            if split_of(source) in splits
            and (not corpus.domains or source.partition("/")[2] in ("", *corpus.domains))
        ]
        seed = corpus.seed if fresh_seed is None else fresh_seed
        return Selection(
            tuple(sorted(set(sources))), tuple(sorted(amounts)), seed, fresh_seed is not None
        )

    @property
    def titles(self) -> dict[str, str]:
        """What tables and figures call each variant."""
        return {name: variant.title for name, variant in self.variants.items()}

    @property
    def reported(self) -> Selection:
        """The questions that verdicts and figures come from."""
        return self.selection(self.study.evaluate[:1])

    def window_set(self, variant: Resolved, questions: QuestionSet, labelled: bool) -> WindowSet:
        defaults, windowing = self.study.defaults, variant.reader.windows
        usual = (variant.model, windowing) == (defaults.start, defaults.predicting.windows)
        return WindowSet(questions, variant.model, windowing, labelled, usual)

    def scored_sets(self, variant: Resolved) -> tuple[WindowSet, ...]:
        sources = [*self.study.evaluate, *[TEST] * (variant.name == self.study.submit)]
        return tuple(
            self.window_set(variant, self.selection((source,)), labelled=False)
            for source in dict.fromkeys(sources)
        )

    def clustering_of(self, variant: Resolved) -> str | None:
        """The clustering that an expert is cut from, or that a mixture routes by."""
        if getattr(variant.settings, "gate", None) == "cluster":
            variant = variant.parents[0]
        return variant.cluster

    @property
    def clusterings(self) -> list[str]:
        return sorted({name for v in self.variants.values() if (name := self.clustering_of(v))})

    def fitted_sets(self, clustering: str) -> list[Selection]:
        return [self.selection((source,)) for source in self.study.clusterings[clustering].fit_on]

    @property
    def window_sets(self) -> list[WindowSet]:
        sets = (s for run in self.runs for s in (run.train, run.select, *run.predict))
        return list(dict.fromkeys(window_set for window_set in sets if window_set))

    @property
    def question_sets(self) -> list[QuestionSet]:
        sets = [part for window_set in self.window_sets for part in lineage(window_set.questions)]
        sets += [part for name in self.clusterings for part in self.fitted_sets(name)]
        sets += [part.questions for v in self.variants.values() for part in self.scored_sets(v)]
        return list(dict.fromkeys(sets))

    @property
    def embedded_sets(self) -> list[tuple[Selection, str]]:
        """Each set that needs embeddings, and of which of its texts."""
        by: dict[str, str] = {name: self.study.clusterings[name].by for name in self.clusterings}
        needed = [(s, by[name]) for name in by for s in (*self.fitted_sets(name), self.reported)]
        needed += [
            (s.whole, by[s.clustering]) for s in self.question_sets if isinstance(s, ClusterPart)
        ]
        for run in self.runs:
            sets = [lineage(s.questions)[0] for s in (run.train, *run.predict) if s]
            needed += [
                (s, text) for s in sets if isinstance(s, Selection) for text in self.gate_texts(run)
            ]
        return list(dict.fromkeys(needed))

    def gate_texts(self, run: Run) -> tuple[str, ...]:
        """The texts whose embeddings this run's gate reads."""
        gate = getattr(run.settings, "gate", None)
        if gate == "cluster":
            return (self.study.clusterings[self.clustering_of(run.variant) or ""].by,)
        return ("question", "context") if gate in ("trained", "joint", "untrained") else ()

    @property
    def models(self) -> list[str]:
        if self.study.adapt:
            return [self.study.defaults.start]
        roots = dict.fromkeys(variant.model for variant in self.variants.values())
        fillers = [s.augment.masked_lm for s in self.question_sets if isinstance(s, Augmented)]
        others = [*filter(None, fillers), *[self.study.embedder] * bool(self.embedded_sets)]
        return list(dict.fromkeys([*roots, *others]))

    @property
    def corpus_request(self) -> CorpusRequest:
        corpus = self.study.corpus
        selections = [s for s in self.question_sets if isinstance(s, Selection)]
        splits = {split_of(source) for s in selections for source in s.sources + s.redraw_from}
        for split in map(split_of, corpus.subsample):
            if split not in (known := sorted({*splits, *COURSE_SPLITS, SELECTION})):
                raise unknown("split for corpus.subsample", split, known)
        if SELECTION in splits:
            if not corpus.selection_share:
                raise UserError(f"The split {SELECTION} needs corpus.selection_share, such as 0.7.")
            splits = splits - {SELECTION} | {VALIDATION}
        return CorpusRequest(
            tuple(sorted(splits)), corpus.domains, corpus.selection_share, corpus.seed
        )


def lineage(questions: QuestionSet) -> list[QuestionSet]:
    """The sets that `questions` is made from, the plain selection first and itself last."""
    match questions:
        case Augmented(originals=source) | ClusterPart(whole=source):
            return [*lineage(source), questions]
    return [questions]


def expand(study: Study) -> Grid:
    if study.adapt:
        if not study.adapt.files.paths:
            raise UserError("The adapt study needs labelled files; set adapt.files.paths.")
        return Grid(study, {}, {})
    grid = Grid(study, *resolve(study))
    predicted: dict[str, list[WindowSet]] = defaultdict(list)
    kept: set[str] = set()
    runs: list[Run] = []
    # Children come first, since they decide what a parent predicts and whether it keeps weights.
    for variant in reversed(grid.variants.values()):
        sets = list(dict.fromkeys([*grid.scored_sets(variant), *predicted[variant.name]]))
        variant_runs = list(_runs(grid, variant, tuple(sets), kept))
        runs[:0] = variant_runs
        if _reads_logits(variant):
            for parent in variant.parents:
                predicted[parent.name] += [*sets, *(run.train for run in variant_runs if run.train)]
        else:
            kept.update(parent for run in variant_runs for parent in run.parents)
    if study.corpus.sets:
        runs = [_within(run, domain) for domain in study.corpus.domains for run in runs]
    return replace(grid, runs=tuple(runs))


def _within(run: Run, domain: str) -> Run:
    def narrowed(part: Any) -> WindowSet:
        sources = tuple(f"{split}/{domain}" for split in part.questions.sources)
        return replace(part, questions=replace(part.questions, sources=sources))

    predict = tuple(map(narrowed, run.predict))
    return replace(run, train=narrowed(run.train), predict=predict, domain=domain)


def _reads_logits(variant: Resolved) -> bool:
    kind = variant.settings
    return isinstance(kind, Ensemble) or (isinstance(kind, Mixture) and kind.gate != "joint")


def _runs(
    grid: Grid, variant: Resolved, predict: tuple[WindowSet, ...], kept: set[str]
) -> Iterator[Run]:
    template: Any = variant.settings
    if isinstance(template, Ensemble):
        return
    if isinstance(template, Finetuning):  # a start's saved way of reading reaches its runs
        reread = variant.reader.reread or template.predicting.reread
        search: int | None = variant.reader.searched_windows
        if search == EVERY_WINDOW:
            search = template.predicting.searched_windows
        predicting = replace(template.predicting, reread=reread, searched_windows=search)
        template = replace(template, predicting=predicting)
    for seed in variant.seeds:
        keep = template.keep_weights or run_name(variant, seed) in kept
        settings = replace(template, recipe=replace(template.recipe, seed=seed), keep_weights=keep)
        train = select = None
        if isinstance(settings, Finetuning):
            fresh_seed = seed if settings.data.fresh_subsample else None
            if settings.learns:
                questions = _training_questions(grid, variant, settings.data, seed)
                train = grid.window_set(variant, questions, labelled=True)
            if settings.data.select_on:
                questions = grid.selection((settings.data.select_on,), fresh_seed)
                select = grid.window_set(variant, questions, labelled=False)
        elif settings.train:
            questions = grid.selection(settings.train)
            train = grid.window_set(variant, questions, labelled=settings.gate != "domain")
        parents = tuple(run_name(parent, seed) for parent in variant.parents)
        yield Run(variant, settings, parents, train, select, predict)


def _training_questions(
    grid: Grid, variant: Resolved, data: TrainingData, seed: int
) -> QuestionSet:
    whole = grid.selection(data.train, seed if data.fresh_subsample else None)
    if data.subsample is not None:
        whole = replace(whole, size=data.subsample, draw=seed)
    if seed and (more := [s for s in data.redraw_from if not overlap((s,), grid.study.evaluate)]):
        whole = replace(whole, redraw_from=tuple(more), draw=seed)
    questions: Selection | ClusterPart = whole
    if data.cluster and variant.cluster_index is not None:
        questions = ClusterPart(whole, data.cluster, variant.cluster_index)
    return Augmented(questions, data.augment, whole.seed) if data.augment.copies else questions
