"""The folder that `adapt` writes into. Only what `adapt` wrote there is ever replaced."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from robust_qa.adaptation.card import write_card
from robust_qa.adaptation.report import TITLE
from robust_qa.adaptation.starts import Run
from robust_qa.answering.settings import SETTINGS_FILE, ReaderSettings
from robust_qa.errors import UserError
from robust_qa.files.atomic import locked
from robust_qa.files.folders import replacing_folder
from robust_qa.files.store.finished import Store
from robust_qa.model.checkpoint import Checkpoint

MODEL, EXPORT, REPORT = "model", "model-onnx", "report.html"
_MODEL_FILES = "config.json", "model.safetensors", "tokenizer.json", SETTINGS_FILE


@contextmanager
def claimed(out: Path, starts: Sequence[str]) -> Iterator[Store]:
    """Refuse a folder in which the user would lose something, or in which `adapt` is running."""
    for folder in (out / MODEL, out / EXPORT):
        if folder.exists() and not (folder / SETTINGS_FILE).exists():
            raise UserError(f"{folder} exists and is not from robust-qa; choose another --out.")
    report = out / REPORT
    if report.exists() and f"<title>{TITLE}</title>".encode() not in report.read_bytes():
        raise UserError(f"{report} exists and is not from adapt; choose another --out.")
    for start in starts:
        if Path(start).expanduser().resolve() == (out / MODEL).resolve():
            raise UserError(
                f"The new model would replace its start, {start}; choose another --out."
            )
    work = out / "work" / "finished"
    with ExitStack() as stack:
        try:
            busy = f"Another adapt is writing to {out}; wait for it, or choose another --out."
            stack.enter_context(locked(work / ".lock", busy))
        except OSError as error:
            raise UserError(
                f"{out} cannot be written ({error.strerror}); choose another --out."
            ) from error
        yield Store(work)


def save_model(final: Run, settings: ReaderSettings, card: str, folder: Path) -> None:
    """Train and save it, unless it is there already."""

    def write() -> None:
        model = final.model()
        with replacing_folder(folder) as draft:
            Checkpoint(model, final.start).save(draft)
            settings.save(draft)
            write_card(card, draft, folder)

    final.machine.store.files((final.basis, settings, card), model_files(folder), write)


def model_files(folder: Path) -> list[Path]:
    return [folder / name for name in _MODEL_FILES]
