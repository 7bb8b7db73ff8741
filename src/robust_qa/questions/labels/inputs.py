"""Read the files, or folders of files, that a user names. Each file is a domain."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from robust_qa.errors import UserError
from robust_qa.questions.labels import Contents, log_notes, read_examples
from robust_qa.questions.labels.notes import FileRow
from robust_qa.task.examples import Example


def files_in(folder: Path) -> list[Path]:
    """Hidden files and Office's lock files are no domains."""
    return sorted(path for path in folder.glob("[!.~]*") if path.is_file())


def domain_of(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def input_files(paths: Sequence[Path]) -> dict[str, Path]:
    """Files, or folders of files, by domain."""
    files: dict[str, Path] = {}
    for given in paths:
        for path in files_in(given) if given.is_dir() else [given]:
            if other := files.get(domain_of(path)):
                raise UserError(f"{other} and {path} have the same name; rename one.")
            files[domain_of(path)] = path
        if given.is_dir() and not files_in(given):
            raise UserError(f"The folder {given} holds no files; name a file of questions.")
    return files


def read_inputs(
    paths: Sequence[Path], columns: Mapping[str, str], no_answer: Sequence[str], **options: bool
) -> list[Example]:
    """Files, or folders of files, each a domain. An id that two share gets its domain in front."""
    return [example for example, _ in read_with_rows(paths, columns, no_answer, **options)]


def read_with_rows(
    paths: Sequence[Path], columns: Mapping[str, str], no_answer: Sequence[str], **options: bool
) -> list[tuple[Example, list[FileRow]]]:
    """`read_inputs`, with each example's rows. The options are those of `read_examples`."""
    files = {
        domain: read_and_log(path, columns, no_answer, **options)
        for domain, path in input_files(paths).items()
    }
    uses = Counter(example.id for contents in files.values() for example in contents.examples)
    return [
        (replace(e, domain=domain, id=e.id if uses[e.id] == 1 else f"{domain}/{e.id}"), rows)
        for domain, contents in files.items()
        for e, rows in zip(contents.examples, contents.rows, strict=True)
    ]


def read_and_log(
    path: Path,
    columns: Mapping[str, str] | None = None,
    no_answer: Sequence[str] = (),
    **options: bool,
) -> Contents:
    contents = read_examples(path, columns, no_answer, **options)
    log_notes(contents, path)
    return contents
