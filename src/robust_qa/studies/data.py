"""Where a study's questions come from, and the sets that its runs share."""

import re
from dataclasses import dataclass, field
from typing import Literal

from robust_qa.errors import require
from robust_qa.files.digests import text_digest
from robust_qa.studies.corpus.split import Subsample
from robust_qa.studies.kinds import Augmentation, Sources
from robust_qa.task.settings import Windowing


@dataclass(frozen=True)
class Corpus:
    path: str | None = None  # a folder of <split>/<domain> files; null downloads MRQA
    documents: tuple[str, ...] = ()  # if given, those files are tables of fields about these
    sets: bool = False  # `path` holds a folder of tables and documents for each domain instead
    domains: tuple[str, ...] = ()  # none means all
    # Per source: up to 1 a share of each domain's questions, above 1 their number.
    subsample: dict[str, float] = field(default_factory=dict)
    selection_share: float = 0.0  # of oodomain_val's passages, moved to oodomain_select
    seed: int = 0  # of subsamples, the selection split, augmentation and clusters
    mirror: str | None = None  # another address for the MRQA files

    def __post_init__(self) -> None:
        require(
            all(0 < n <= 1 or (n > 1 and n == int(n)) for n in self.subsample.values()),
            "subsample takes a share above 0 and up to 1, or a whole number of questions",
        )
        require(0 <= self.selection_share < 1, "selection_share must lie from 0 to below 1")
        require(self.seed >= 0, "seed cannot be negative")
        require(bool(self.path) or not self.of_tables, "tables of documents need a path")
        require(not (self.sets and self.documents), "sets have their own documents; drop one key")

    @property
    def of_tables(self) -> bool:
        return self.sets or bool(self.documents)


@dataclass(frozen=True)
class CorpusRequest:
    """The part of a corpus that a study reads."""

    splits: tuple[str, ...]
    domains: tuple[str, ...]
    selection_share: float
    seed: int


@dataclass(frozen=True)
class Clustering:
    by: Literal["context", "title"] = "context"
    k: int = 3
    fit_on: Sources = ("indomain_train",)

    def __post_init__(self) -> None:
        require(self.k >= 2, "k must be at least 2")
        require(bool(self.fit_on), "fit_on must name at least one split")


@dataclass(frozen=True)
class Selection(Subsample):
    """A seeded subsample of some splits."""

    fresh: bool = False

    @property
    def name(self) -> str:
        name = "-".join(self.sources)
        if self.fresh:
            name += f"-draw_{self.seed}"
        if self.redraw_from:
            name += f"-or-{'-'.join(self.redraw_from)}-seed_{self.draw}"
        if self.size is not None:
            name += f"-subsample_{self.size}-seed_{self.draw}"
        return slug(name)


@dataclass(frozen=True)
class ClusterPart:
    whole: Selection
    clustering: str
    index: int

    @property
    def name(self) -> str:
        return f"{self.whole.name}-{self.clustering}_{self.index}"


@dataclass(frozen=True)
class Augmented:
    originals: Selection | ClusterPart
    augment: Augmentation
    seed: int

    @property
    def name(self) -> str:
        dose = slug(f"x{self.augment.copies}_p{100 * self.augment.share:g}")
        of = "" if self.augment.of == Augmentation.of else "_of_" + slug("-".join(self.augment.of))
        how = "" if self.augment.method == Augmentation.method else f"_{self.augment.method}"
        if self.augment.custom or self.augment.model != Augmentation.model:
            how += "_" + _short_digest((self.augment.custom, self.augment.model))
        return f"{self.originals.name}-aug_{dose}{of}{how}"


QuestionSet = Selection | ClusterPart | Augmented


@dataclass(frozen=True)
class WindowSet:
    questions: QuestionSet
    model: str  # whose tokenizer cuts it
    windowing: Windowing
    labelled: bool
    usual: bool  # cut as the study's defaults say, so its name need not tell how

    @property
    def key(self) -> str:
        """Its name among one run's logits."""
        return self.questions.name + ("-labelled" if self.labelled else "")

    @property
    def name(self) -> str:
        cut = model_slug(self.model) + "_" + _short_digest(self.windowing)
        return self.key if self.usual else f"{self.key}-{cut}"


def slug(text: str) -> str:
    """Dots mean namespaces to Kedro, and most other signs are refused in a name."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)


def model_slug(source: str) -> str:
    return slug(re.split(r"[/\\]", source.rstrip("/\\"))[-1]) + "_" + _short_digest(source)


def _short_digest(value: object) -> str:
    return text_digest(repr(value))[:4]


def split_of(source: str) -> str:
    return source.partition("/")[0]


def overlap(some: Sources, others: Sources) -> str | None:
    """A source of `some` that shares questions with one of `others`."""
    for source in some:
        if any(source in (other, split_of(other)) or split_of(source) == other for other in others):
            return source
    return None
