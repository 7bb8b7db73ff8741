"""Read a folder in the RobustQA layout: one file for each `<split>/<domain>`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from robust_qa.errors import UserError
from robust_qa.questions.labels.inputs import domain_of, files_in, read_and_log
from robust_qa.task.examples import Example

GOLD = "_gold"  # `oodomain_test_gold` holds the answers of `oodomain_test`


def find_files(folder: Path, splits: Sequence[str], domains: Sequence[str]) -> dict[str, Path]:
    """The files of these splits and domains (all, if none is named), by `<split>/<domain>`."""
    if not folder.is_dir():
        raise UserError(f"corpus.path is {folder}, which is not a folder; correct the path.")
    files: dict[str, Path] = {}
    for split in [*splits, *(s + GOLD for s in splits if (folder / (s + GOLD)).is_dir())]:
        paths = files_in(folder / split)
        if not paths and split in splits:
            raise UserError(
                f"{folder / split} is missing or empty; put one file for each domain there, "
                "or take that split out of the study."
            )
        for path in paths:
            domain = domain_of(path)
            if not domains or domain in domains:
                if other := files.get(f"{split}/{domain}"):
                    raise UserError(f"{other} and {path} are both the domain {domain}; keep one.")
                files[f"{split}/{domain}"] = path
    if missing := sorted(set(domains) - {name.partition("/")[2] for name in files}):
        raise UserError(
            f"corpus.domains names {missing[0]}, but {folder} has no such file in "
            f"{', '.join(splits)}; correct the name."
        )
    return files


def read_files(files: Mapping[str, Path]) -> list[Example]:
    examples = []
    for name, path in files.items():
        split, _, domain = name.partition("/")
        if split.endswith(GOLD) and f"{split.removesuffix(GOLD)}/{domain}" in files:
            continue
        questions = read_and_log(path).examples
        if gold_path := files.get(f"{split}{GOLD}/{domain}"):
            gold = {example.id: example for example in read_and_log(gold_path).examples}
            questions = [gold.get(example.id, example) for example in questions]
        examples += [replace(example, split=split, domain=domain) for example in questions]
    return examples
