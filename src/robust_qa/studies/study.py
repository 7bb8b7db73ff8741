"""A study: the parameters of one Kedro environment, typed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from robust_qa.errors import require
from robust_qa.finetuning.settings import Adaptation, Validation
from robust_qa.flat_settings import INLINE
from robust_qa.studies.data import Clustering, Corpus
from robust_qa.studies.kinds import Ensemble, Finetuning, Mixture, Sources
from robust_qa.task.examples import VALIDATION
from robust_qa.task.settings import Decoding

FINDINGS = "findings"
RESERVED = "data", FINDINGS  # namespaces, as variants are


def require_plain_name(name: str) -> None:
    require(
        re.fullmatch(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)*", name) is not None,
        f"the name {name!r} may hold only letters and digits, joined by single _ or -",
    )


@dataclass(frozen=True)
class Variant:
    settings: Finetuning | Mixture | Ensemble
    seeds: tuple[int, ...]
    title: str = ""  # for tables and figures, in place of its name

    def __post_init__(self) -> None:
        require(
            bool(self.seeds) and len(set(self.seeds)) == len(self.seeds) and min(self.seeds) >= 0,
            "seeds must be a count of at least 1, or a list of different numbers from 0",
        )


@dataclass(frozen=True)
class Comparison:
    """One section of the report, and one family of tests. Its first variant is the baseline."""

    variants: tuple[str, ...]
    title: str = ""
    note: str = ""
    # A label, and the variant with and without that trick. By default: each against the baseline.
    contrasts: dict[str, tuple[str, str]] = field(default_factory=dict)
    sweep: str | None = None  # a recipe field to plot against, such as augment.copies
    loss_curves: bool = False
    published: dict[str, dict[str, float]] = field(default_factory=dict)  # by variant and column

    def __post_init__(self) -> None:
        require(bool(self.variants), "variants must name at least one variant")

    @property
    def pairs(self) -> dict[str, tuple[str, str]]:
        baseline, *others = self.variants
        return self.contrasts or {f"{name} against {baseline}": (name, baseline) for name in others}

    def titled(self, titles: Mapping[str, str]) -> "Comparison":
        return replace(
            self,
            variants=tuple(titles[name] for name in self.variants),
            contrasts={label: (titles[a], titles[b]) for label, (a, b) in self.contrasts.items()},
            published={titles.get(name, name): row for name, row in self.published.items()},
        )


@dataclass(frozen=True)
class LabelledFiles:
    """Each is a domain."""

    paths: tuple[str, ...] = ()
    documents: tuple[str, ...] = ()  # if given, the paths are tables of fields about these
    columns: dict[str, str] = field(default_factory=dict)
    no_answer: tuple[str, ...] = ()


@dataclass(frozen=True)
class AdaptStudy:
    files: LabelledFiles = field(default_factory=LabelledFiles)
    out: str = "data/08_reporting/adapt"
    onnx: bool = False
    other_starts: tuple[str, ...] = ()  # to compare with `defaults.start`
    validation: Validation = field(default=Validation(), metadata=INLINE)


@dataclass(frozen=True)
class Study:
    name: str
    run: tuple[str, ...] = ()  # comparisons, or single variants
    title: str = ""
    corpus: Corpus = field(default_factory=Corpus)
    defaults: Finetuning = field(default_factory=Finetuning)
    variants: dict[str, Variant] = field(default_factory=dict)
    comparisons: dict[str, Comparison] = field(default_factory=dict)
    evaluate: Sources = (VALIDATION,)  # verdicts come from the first
    decoding: Decoding = field(default_factory=Decoding)
    submit: str | None = None  # the one variant that answers the test set
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    clusterings: dict[str, Clustering] = field(default_factory=dict)
    seed_control: str | None = None  # a variant whose seeds show what any oracle gains
    adapt: AdaptStudy | None = None  # adapt `defaults.start` to files, and run no variants
    # Tables to quote beside a clustering: by its name and a caption, rows under a header.
    published_clusters: dict[str, dict[str, list[list[str | int | float]]]] = field(
        default_factory=dict
    )

    def __post_init__(self) -> None:
        for name in (self.name, *self.variants, *self.comparisons, *self.clusterings):
            require_plain_name(name)
        for name in RESERVED:
            require(name not in self.variants, f"the name {name} is the pipeline's own")
        require(bool(self.run or self.adapt), "run must name at least one comparison or variant")
        require(bool(self.evaluate), "evaluate must name at least one split")

    @property
    def documents(self) -> tuple[str, ...]:
        """Those that its tables of fields are about. A study of questions has none."""
        return self.adapt.files.documents if self.adapt else self.corpus.documents

    @property
    def adaptation(self) -> Adaptation:
        settings = self.defaults.adaptation(self.defaults.start, self.corpus.seed)
        study = self.adapt or AdaptStudy()
        if study.other_starts:
            settings = settings.starting_from([*settings.starts, *study.other_starts])
        return replace(settings, validation=study.validation)


@dataclass(frozen=True)
class Execution:
    """How a study runs. Nothing in here can make a result stale."""

    workers: int = 0  # local Dask workers; 0 trains in this process
    scheduler: str | None = None  # the address of a running Dask scheduler
    threads: int | None = None  # for each run; by default the cores, shared among the workers
    keep_results: bool = False  # reuse results although the code behind them has changed
    snapshot_minutes: float = 3  # the most training that a kill can cost

    def __post_init__(self) -> None:
        require(self.snapshot_minutes >= 0, "snapshot_minutes cannot be negative")
        require(self.workers >= 0, "workers cannot be negative")
        require(self.threads is None or self.threads >= 1, "threads must be at least 1")
        require(not (self.workers and self.scheduler), "give workers or scheduler, not both")
