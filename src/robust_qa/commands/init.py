"""`robust-qa init`."""

import json
import keyword
import re
import shutil
from importlib.util import find_spec
from itertools import chain, combinations
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

import click

from robust_qa.commands.options import reading_options
from robust_qa.errors import UserError
from robust_qa.locations import SHIPPED
from robust_qa.task.examples import Example, name_some

if TYPE_CHECKING:
    from robust_qa.tables.reading import FieldTable

CORPUS = "data/01_raw/own"
VALIDATING = """\
  select_on: validation  # keep the step with the best F1 there
  evaluate_every: 0.2  # a share of the steps
"""
_SPLITS = "--train", "--validation", "--evaluate"


class _Init(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Let each split's option take several files, as a shell's `*` gives them."""
        spread: list[str] = []
        for word in args:
            follows_a_file = len(spread) > 1 and spread[-2] in _SPLITS
            spread += [spread[-2], word] if follows_a_file and Path(word).is_file() else [word]
        return super().parse_args(ctx, spread)


@click.command(cls=_Init)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--train", multiple=True, type=Path, metavar="FILE...", help="To learn from.")
@click.option(
    "--validation",
    multiple=True,
    type=Path,
    metavar="FILE...",
    help="To choose each run's best step on.",
)
@click.option("--evaluate", multiple=True, type=Path, metavar="FILE...", help="To score on.")
@click.option(
    "--documents",
    multiple=True,
    type=Path,
    metavar="PATH",
    help="If the files are tables with a row for each document: the documents. Repeatable.",
)
@reading_options
def init(
    folder: Path,
    documents: tuple[Path, ...],
    columns: dict[str, str],
    no_answer: tuple[str, ...],
    **splits: tuple[Path, ...],
) -> None:
    """Make FOLDER a Kedro project whose studies, pipelines and notebooks you can edit.

    With labelled files, each a domain, it also has the study `own`, which runs on them.
    """
    from robust_qa.questions.labels.writing import write_examples
    from robust_qa.studies.corpus.field_tables import write_table

    if (documents or any(splits.values())) and not (splits["train"] and splits["evaluate"]):
        raise UserError("A study needs questions to learn from and others to score on; give both.")
    files = project_files(_package_name(folder))
    if (folder / ".gitignore").exists():  # a new repository often has one
        del files[".gitignore"]
    folders = "conf", "notebooks"
    if taken := [name for name in (*files, *folders, CORPUS) if (folder / name).exists()]:
        raise UserError(f"{folder / taken[0]} already exists; choose a new folder.")
    if documents:
        paths = [path.expanduser().resolve() for path in documents]
        corpus, tables = {}, _read_tables(splits, paths)
        listed = json.dumps(list(map(str, paths)), ensure_ascii=False)
        study = _template("table.yml", corpus=CORPUS, documents=listed)
    else:
        corpus, tables = _read_questions(splits, columns, no_answer), {}
        validating = VALIDATING if corpus["validation"] else ""
        study = _template("questions.yml", corpus=CORPUS, validating=validating)
    if splits["train"]:
        files["conf/own/parameters.yml"] = study
    try:
        for name in folders:
            unwanted = shutil.ignore_patterns("local", "own", ".*")
            shutil.copytree(SHIPPED / name, folder / name, ignore=unwanted)
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise UserError(
            f"{folder} cannot be written ({error.strerror}); choose another."
        ) from error
    for split, examples in corpus.items():
        for domain in {example.domain for example in examples}:
            rows = [example for example in examples if example.domain == domain]
            write_examples(rows, folder / CORPUS / split / f"{domain}.jsonl")
    for name, table in tables.items():
        write_table(table, folder / CORPUS / f"{name}.csv")
    run = "kedro run --env own" if splits["train"] else "kedro run"
    click.echo(f"Edit {folder / 'conf'}, then start `{run}` or `kedro viz run` in {folder}.")


def _template(name: str, **values: str) -> str:
    return Template((SHIPPED / f"templates/{name}.in").read_text("utf-8")).substitute(values)


def project_files(package: str) -> dict[str, str]:
    return {
        "pyproject.toml": _template("pyproject.toml", package=package),
        ".gitignore": _template("gitignore"),
        ".telemetry": "consent: false\n",
        f"src/{package}/__init__.py": "",
        f"src/{package}/settings.py": _template("settings.py"),
        f"src/{package}/pipeline_registry.py": _template("pipeline_registry.py"),
        f"src/{package}/pipelines/__init__.py": "",
    }


def _package_name(folder: Path) -> str:
    """The folder's name, if Python can import it and it would hide no other package."""
    name = "_".join(re.findall("[a-z0-9]+", folder.resolve().name.lower()))
    usable = name.isidentifier() and not keyword.iskeyword(name)
    if usable and not getattr(find_spec(name), "origin", None):
        return name
    return f"study_{name}".rstrip("_")


def _read_questions(
    splits: dict[str, tuple[Path, ...]], columns: dict[str, str], no_answer: tuple[str, ...]
) -> dict[str, list[Example]]:
    from robust_qa.questions.labels.inputs import read_inputs
    from robust_qa.tables.reading import is_field_table

    try:
        corpus = {split: read_inputs(paths, columns, no_answer) for split, paths in splits.items()}
    except UserError:
        for path in filter(is_field_table, filter(Path.is_file, chain(*splits.values()))):
            raise UserError(
                f"Name the folder of documents with --documents: {path} is a table with a row for "
                "each document, and holds no passages."
            ) from None
        raise
    for one, other in combinations(_SPLITS, 2):
        seen = {(example.question, example.context) for example in corpus[one.lstrip("-")]}
        if repeated := sum((e.question, e.context) in seen for e in corpus[other.lstrip("-")]):
            raise UserError(
                f"{repeated} questions are in both {one} and {other}, which would flatter "
                "finetuning; take them out of one."
            )
    return corpus


def _read_tables(
    splits: dict[str, tuple[Path, ...]], documents: list[Path]
) -> dict[str, "FieldTable"]:
    from robust_qa.questions.labels.inputs import input_files
    from robust_qa.studies.corpus.field_tables import cells_of, read_tables

    if splits["validation"]:
        raise UserError("Give that table to --train: fields are cross-validated on its documents.")
    files = {
        f"{split}/{domain}": path
        for split, paths in splits.items()
        for domain, path in input_files(paths).items()
    }
    cells = cells_of(tables := read_tables(files, documents))
    corpus = {split: [cell for cell in cells if cell.split == split] for split in splits}
    seen = {cell.context for cell in corpus["train"] if cell.trainable}
    if shared := {c.document for c in corpus["evaluate"] if c.trainable and c.context in seen}:
        raise UserError(
            f"Take {name_some(sorted(shared))} out of --evaluate: the same text is among the "
            "documents of --train, which would flatter the model."
        )
    learned, scored = ({c.question.casefold() for c in corpus[s]} for s in ("train", "evaluate"))
    if not learned & scored:
        raise UserError("Give --train and --evaluate the same headings; they have no field alike.")
    return tables
