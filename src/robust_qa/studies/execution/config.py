"""A config loader that turns an environment into a grid, which the pipelines are built from."""

import warnings
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from kedro.config import OmegaConfigLoader
from kedro.framework import project
from kedro.utils import find_kedro_project
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from robust_qa.errors import UserError
from robust_qa.hub import locate_model, model_at_hand
from robust_qa.locations import EXAMPLES, SAMPLE, SHIPPED, conf_source
from robust_qa.studies.corpus.field_tables import find_sets
from robust_qa.studies.execution.parameters import own_keys, parse_study
from robust_qa.studies.grid import Grid, expand
from robust_qa.studies.names import node_parameters, pretrained, tables
from robust_qa.studies.study import Execution, Study
from robust_qa.studies.variants import unknown

# OmegaConf 2.4 renamed a function that Kedro calls at every read. 2.3 knows only the old name.
warnings.filterwarnings("ignore", message="register_new_resolver")
_OPTIONS: dict[str, dict[str, Any]] = {
    "merge_strategy": {"parameters": "soft"},
    "custom_resolvers": {"sample": lambda: str(SAMPLE), "examples": lambda: str(EXAMPLES)},
    "config_patterns": {"parameters": ["parameters*", "parameters*/**", "**/parameters*"]},
}
STYLE = "figures.mplstyle"


class StudyConfigLoader(OmegaConfigLoader):
    """`register_pipelines` sees no options and kedro-viz skips hooks, so the newest loader is
    remembered here, and the pipelines are built again from it.
    """

    active: ClassVar["StudyConfigLoader | None"] = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs |= {
            "base_env": "base",
            "default_run_env": "base",
        }
        for option, ours in _OPTIONS.items():  # beside those of the project's settings
            kwargs[option] = ours | (kwargs.get(option) or {})
        source, env = Path(kwargs["conf_source"]), kwargs.get("env")
        if env in (None, "base"):  # so that no other study inherits the sample's data or sizes
            patterns = kwargs["config_patterns"]
            patterns["parameters"] = [*patterns["parameters"], "sample*"]
        if not source.exists():
            raise UserError(f"The configuration {source} does not exist; correct --conf-source.")
        if env and source.is_dir() and not (source / env).is_dir():
            raise unknown("study", env, sorted(p.name for p in source.iterdir() if p.is_dir()))
        super().__init__(*args, **kwargs)
        StudyConfigLoader.active = self
        _forget_pipelines()

    def __getitem__(self, key: str) -> dict[str, Any]:
        if key == "parameters":
            return self._parameters()
        if key == "catalog":
            return self._catalog()
        return super().__getitem__(key)

    @cached_property
    def _tree(self) -> dict[str, Any]:
        try:
            return super().__getitem__("parameters")
        except (YAMLError, OmegaConfBaseException, ValueError, TypeError) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            raise UserError(
                f"The parameters in {self.conf_source} cannot be read: {cause}."
            ) from error

    @property
    def own_keys(self) -> list[str]:
        return own_keys(self._tree)

    def _parameters(self) -> dict[str, Any]:
        """The keys as they were written, for the user's nodes, and the grid's, for ours."""
        ours = node_parameters(self.grid)
        if taken := [key for key in self.own_keys if key in ours]:
            raise UserError(f"Rename your parameter {taken[0]}: a study's nodes have one so named.")
        return self._tree | ours

    @cached_property
    def _parsed(self) -> tuple[Study, Execution]:
        study, execution = parse_study(self._tree, self.env or "base")
        if path := study.corpus.path:
            corpus = replace(study.corpus, path=str(Path(path).expanduser().resolve()))
            if corpus.sets:  # each has its own runs, so the graph needs their names
                corpus = replace(corpus, domains=find_sets(Path(corpus.path or ""), corpus.domains))
            study = replace(study, corpus=corpus)
        if study.adapt:  # the catalog and the node must mean the same folder
            out = (find_kedro_project(Path.cwd()) or Path.cwd()) / Path(
                study.adapt.out
            ).expanduser()
            adapt = replace(study.adapt, out=str(out))
            given = {
                *self.runtime_params.get("defaults", ()),
                *self.runtime_params.get("adapt", ()),
            }
            if "start" in given and "other_starts" not in given:  # as with `adapt --model`
                adapt = replace(adapt, other_starts=())
            study = replace(study, adapt=adapt)
        return study, execution

    @property
    def study(self) -> Study:
        return self._parsed[0]

    def fetch_models(self) -> None:
        """A start's robust_qa.json shapes the grid, so a download means expanding it again."""
        if missing := [source for source in self.grid.models if not model_at_hand(source)]:
            for source in missing:
                locate_model(source)
            del self.grid
            _forget_pipelines()

    @property
    def execution(self) -> Execution:
        return self._parsed[1]

    @cached_property
    def grid(self) -> Grid:
        grid = expand(self.study)
        # A mistyped name in --params would otherwise make a new variant that nothing runs.
        running = {*grid.variants, *(name.rpartition("_")[0] for name in grid.variants)}
        for name in self.runtime_params.get("variants") or {}:
            if name not in running and not any(v.startswith(f"{name}-") for v in grid.variants):
                raise unknown("variant in this run", name, grid.variants)
        for name in self.runtime_params.get("clusterings") or {}:
            if name not in grid.clusterings:
                raise unknown("clustering in this run", name, grid.clusterings)
        if (name := self.runtime_params.get("submit")) and name not in grid.variants:
            raise unknown("variant to submit in this run", name, grid.variants)
        return grid

    def _catalog(self) -> dict[str, Any]:
        study, request = self.grid.study, self.grid.corpus_request
        OmegaConf.register_new_resolver("study", lambda: study.name, replace=True)
        out = study.adapt.out if study.adapt else ""
        OmegaConf.register_new_resolver("out", lambda: out, replace=True)
        # A project's catalog is a copy, which lacks the data sets that later releases have added.
        shipped: Any = OmegaConf.to_object(OmegaConf.load(SHIPPED / "conf/base/catalog.yml"))
        catalog = shipped | super().__getitem__("catalog")
        if study.adapt:
            catalog["own_files"]["files"] = list(study.adapt.files.paths)
        if study.documents:
            catalog["documents"] = {
                "type": "robust_qa.datasets.questions.DocumentsDataset",
                "files": list(study.documents),
                "metadata": {"kedro-viz": {"layer": "raw"}},
            }
        catalog["corpus"] |= {
            "folder": study.corpus.path,
            "splits": list(request.splits),
            "domains": list(request.domains),
            "mirror": study.corpus.mirror,
        }
        if study.corpus.sets:
            sets = catalog["corpus"] | {"type": "robust_qa.datasets.questions.SetsDataset"}
            catalog |= {tables(name): sets | {"domains": [name]} for name in request.domains}
            catalog["corpus"] = sets
        for entry in catalog.values():
            if entry.get("type") == "robust_qa.datasets.results.FigureDataset":
                entry.setdefault("styles", self._styles())
        # A hub id cannot be spelt in a dataset's name, so no factory can stand for these.
        template = catalog.pop("pretrained")
        return catalog | {pretrained(m): template | {"source": m} for m in self.grid.models}

    def _styles(self) -> list[str]:
        """Each is applied on top of those before it."""
        source = Path(self.conf_source).resolve()
        folders = SHIPPED / "conf/base", source / "base", source / (self.env or "base")
        return [str(folder / STYLE) for folder in folders if (folder / STYLE).is_file()]


def _forget_pipelines() -> None:
    project.pipelines.configure(f"{project.PACKAGE_NAME or 'robust_qa'}.pipeline_registry")


def active_loader() -> StudyConfigLoader:
    if StudyConfigLoader.active is None:  # a loader is falsy, so `or` would drop it
        return StudyConfigLoader(conf_source=str(conf_source()))
    return StudyConfigLoader.active
