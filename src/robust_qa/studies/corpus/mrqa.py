"""Fetch the MRQA 2019 files, and cut the CS224N RobustQA course's splits from them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from robust_qa.errors import UserError
from robust_qa.questions.labels import read_examples
from robust_qa.task.examples import NOWHERE, Answer, Example

MRQA_URL = "https://s3.us-east-2.amazonaws.com/mrqa/release/v2/"

_TITLE_LENGTH = 50
# One character for one, so no offset moves.
_COURSE_CHARACTERS = str.maketrans({"\u00a0": " ", "\u2019": "'"})


@dataclass(frozen=True, slots=True)
class Cut:
    """The consecutive questions of a file that form one domain of a split."""

    split: str
    start: int = 0
    stop: int | None = None


@dataclass(frozen=True, slots=True)
class MrqaFile:
    name: str
    domain: str
    sha256: str
    size: int
    cuts: tuple[Cut, ...] = ()


def _out_of_domain(test_start: int) -> tuple[Cut, ...]:
    return (
        Cut("oodomain_train", 0, 127),
        Cut("oodomain_val", 127, test_start),
        Cut("oodomain_test", test_start),
    )


_INDOMAIN_TRAIN = (Cut("indomain_train", stop=50_000),)  # which 50,000 the course took is unknown
_INDOMAIN_VAL = (Cut("indomain_val"),)

FILES = (
    MrqaFile(
        "train/SQuAD.jsonl.gz",
        "squad",
        "b094703b9c6f740cc2dfd70b3201b833553fcec0c8a522f22c2c6ff82ce2cc78",
        27_621_835,
        _INDOMAIN_TRAIN,
    ),
    MrqaFile(
        "train/NewsQA.jsonl.gz",
        "newsqa",
        "f1ccbf2d259ce1094aacde21a53592894248e5778814205dac94f0b086dbe968",
        56_451_248,
        _INDOMAIN_TRAIN,
    ),
    MrqaFile(
        "train/NaturalQuestionsShort.jsonl.gz",
        "nat_questions",
        "6cdac324664b94b60be3203a077bf361d0bfa68a17af9b71def1186a6958a68c",
        116_612_493,
        _INDOMAIN_TRAIN,
    ),
    MrqaFile(
        "dev/SQuAD.jsonl.gz",
        "squad",
        "5afa4b088adf297fc29374ddf2d44d974b8837380e2554e62edf258fee5c32ee",
        3_474_262,
        _INDOMAIN_VAL,
    ),
    MrqaFile(
        "dev/NewsQA.jsonl.gz",
        "newsqa",
        "66bfb10cab2029bbc7d1afaece20c35fac341b1c179d15b70fde22a207f096ae",
        3_142_984,
        _INDOMAIN_VAL,
    ),
    MrqaFile(
        "dev/NaturalQuestionsShort.jsonl.gz",
        "nat_questions",
        "2ba8b2181b520f81b49d62c0e4a23819f33d5dec0e8cf4a623edcda0feb73530",
        10_424_248,
        _INDOMAIN_VAL,
    ),
    MrqaFile(
        "dev/DuoRC.ParaphraseRC.jsonl.gz",
        "duorc",
        "aeb8b9a31044be2ba3d62a456d61b2d447ff76dabe6fa77260b6efed0fb4c010",
        1_197_881,
        _out_of_domain(test_start=253),
    ),
    MrqaFile(
        "dev/RACE.jsonl.gz",
        "race",
        "c620ca043c78504ea02d1cef494207c6c76a5e5dedd7976f5fed5eb9724864b8",
        1_563_018,
        _out_of_domain(test_start=255),
    ),
    MrqaFile(
        "dev/RelationExtraction.jsonl.gz",
        "relation_extraction",
        "845668398356208246605fa1f363de63b45848c946d56514edcc8d00d12530ea",
        850_817,
        _out_of_domain(test_start=255),
    ),
)
SPLITS = tuple(dict.fromkeys(cut.split for file in FILES for cut in file.cuts))
DOMAINS = tuple(dict.fromkeys(file.domain for file in FILES))


def files_for(splits: Iterable[str], domains: Sequence[str] = ()) -> list[MrqaFile]:
    """The files that hold these splits, in every domain unless some are named."""
    splits = list(splits)
    _check_known("split", splits, SPLITS)
    _check_known("domain", domains, DOMAINS)
    return [
        file
        for file in FILES
        if file.domain in (domains or DOMAINS) and any(cut.split in splits for cut in file.cuts)
    ]


def download(files: Iterable[MrqaFile], folder: Path, url: str = MRQA_URL) -> dict[str, Path]:
    """Each file's path, by name. A download takes its place only once its checksum is right."""
    import pooch
    from requests import RequestException

    url = url.rstrip("/") + "/"
    paths = {file: folder / file.name for file in files}
    missing = [
        file
        for file, path in paths.items()
        if not (path.is_file() and pooch.file_hash(str(path)) == file.sha256)
    ]
    for done, file in enumerate(missing):
        remedy = _fetch_by_hand(missing[done:], folder, url)
        try:
            pooch.retrieve(url + file.name, file.sha256, file.name, folder, progressbar=True)
        except RequestException as error:
            raise UserError(f"Could not download {file.name}: {remedy}.") from error
        except ValueError as error:
            raise UserError(f"{file.name} arrived with a wrong checksum: {remedy}.") from error
        except OSError as error:
            raise UserError(
                f"Could not write {paths[file]}: choose a folder that is writable and has room."
            ) from error
    return {file.name: path for file, path in paths.items()}


def rebuild_splits(paths: Mapping[str, Path]) -> list[Example]:
    """Every split that these files hold. Unlike the course's, the test split has its answers."""
    _check_known("MRQA file", paths, [file.name for file in FILES])
    rebuilt: list[Example] = []
    for file in FILES:
        if file.name in paths:
            # MRQA's SQuAD also carries SQuAD's own `id`; the course names questions by `qid`.
            examples = read_examples(paths[file.name], columns={"id": "qid"}).examples
            for cut in file.cuts:
                rebuilt += _as_in_course(examples[cut.start : cut.stop], cut.split, file.domain)
    return rebuilt


def _as_in_course(examples: Sequence[Example], split: str, domain: str) -> list[Example]:
    # Questions go on sharing one string for their passage.
    contexts = {text: _normalised(text) for text in {example.context for example in examples}}
    return [
        replace(
            example,
            question=_normalised(example.question),
            context=contexts[example.context],
            answers=_detected_answers(example),
            title=contexts[example.context][:_TITLE_LENGTH],
            domain=domain,
            split=split,
        )
        for example in examples
    ]


def _detected_answers(example: Example) -> tuple[Answer, ...]:
    """The course scores against spans alone; MRQA's other accepted strings would raise scores."""
    spans = [answer for answer in example.answers if answer.start != NOWHERE]
    return tuple(Answer(_normalised(each.text), each.start) for each in spans or example.answers)


def _normalised(text: str) -> str:
    return text.translate(_COURSE_CHARACTERS)


def _fetch_by_hand(files: Sequence[MrqaFile], folder: Path, url: str) -> str:
    names = ", ".join(file.name for file in files)
    return f"try again, or fetch {names} from {url} and save under the same path in {folder}"


def _check_known(kind: str, names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise UserError(f"There is no {kind} {name!r}: choose from {', '.join(known)}.")
