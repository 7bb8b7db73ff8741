"""`robust-qa init`."""

import shutil
from pathlib import Path

import click

from robust_qa.commands.options import reading_options
from robust_qa.errors import UserError
from robust_qa.locations import SHIPPED

PYPROJECT = """\
[tool.kedro]
package_name = "robust_qa"
project_name = "robust-qa"
kedro_init_version = "1.7.0"
source_dir = "."
"""
CORPUS = "data/01_raw/own"
STUDY = f"""\
# kedro run --env own

title: What helps on your questions

corpus:
  path: {CORPUS}
evaluate: [evaluate]
seeds: 3

defaults:
  start: deepset/tinyroberta-squad2
  train: [train]
  epochs: 2
  batch_size: 8
  learning_rate: 5.0e-5
  schedule: linear
  warmup: 0.1
  clip: 1.0
  freeze_embeddings: true
  fast_prediction: true

variants:
  untouched: {{epochs: 0, seeds: 1}}
  finetuned: {{}}
  halfway: {{blend: 0.5}}
  longer: {{epochs: 6}}

comparisons:
  finetuning:
    title: Does finetuning help, and how much of it?
    variants: [untouched, finetuned, halfway, longer]
    contrasts:
      finetuning: [finetuned, untouched]
      going only halfway: [halfway, finetuned]
      six epochs for two: [longer, finetuned]

run: [finetuning]
"""
_SPLITS = "--train", "--evaluate"


class _Init(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Let each of the two options take several files, as a shell's `*` gives them."""
        spread: list[str] = []
        for word in args:
            follows_a_file = len(spread) > 1 and spread[-2] in _SPLITS
            spread += [spread[-2], word] if follows_a_file and Path(word).is_file() else [word]
        return super().parse_args(ctx, spread)


@click.command(cls=_Init)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--train", multiple=True, type=Path, metavar="FILE...", help="To learn from.")
@click.option("--evaluate", multiple=True, type=Path, metavar="FILE...", help="To score on.")
@reading_options
def init(
    folder: Path, columns: dict[str, str], no_answer: tuple[str, ...], **splits: tuple[Path, ...]
) -> None:
    """Make FOLDER a Kedro project whose studies and notebooks you can edit.

    With labelled files, each a domain, it also has the study `own`, which runs on them.
    """
    from robust_qa.labels.inputs import read_inputs
    from robust_qa.labels.writing import write_examples

    if bool(splits["train"]) != bool(splits["evaluate"]):
        raise UserError("A study needs questions to learn from and others to score on; give both.")
    files = {"pyproject.toml": PYPROJECT, ".telemetry": "consent: false\n"}
    folders = "conf", "notebooks"
    if taken := [name for name in (*files, *folders, CORPUS) if (folder / name).exists()]:
        raise UserError(f"{folder / taken[0]} already exists; choose a new folder.")
    corpus = {split: read_inputs(paths, columns, no_answer) for split, paths in splits.items()}
    learned = {(example.question, example.context) for example in corpus["train"]}
    if repeated := sum((e.question, e.context) in learned for e in corpus["evaluate"]):
        raise UserError(
            f"{repeated} questions are in both --train and --evaluate, which would flatter "
            "finetuning; take them out of one."
        )
    if learned:
        files["conf/own/parameters.yml"] = STUDY
    try:
        for name in folders:
            unwanted = shutil.ignore_patterns("local", "own", ".*")
            shutil.copytree(SHIPPED / name, folder / name, ignore=unwanted)
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise UserError(
            f"{folder} cannot be written ({error.strerror}); choose another."
        ) from error
    for split, examples in corpus.items():
        for domain in {example.domain for example in examples}:
            rows = [example for example in examples if example.domain == domain]
            write_examples(rows, folder / CORPUS / split / f"{domain}.jsonl")
    run = "kedro run --env own" if learned else "kedro run"
    click.echo(f"Edit {folder / 'conf'}, then start `{run}` or `kedro viz run` in {folder}.")
