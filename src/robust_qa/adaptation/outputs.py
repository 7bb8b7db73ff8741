"""The folder that `adapt` writes into. Only what `adapt` wrote there is ever replaced."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from robust_qa.adaptation.card import model_card, write_card
from robust_qa.adaptation.report import TITLE
from robust_qa.errors import UserError
from robust_qa.fields.fit import FittedTable
from robust_qa.fields.storage import DESCRIPTION, WEIGHTS, save_fields, stored
from robust_qa.files.atomic import locked
from robust_qa.files.folders import replacing_folder
from robust_qa.files.store.finished import Store
from robust_qa.finetuning.fitted import Fitted
from robust_qa.hub import locate_model
from robust_qa.model.manifest import MANIFEST, ONNX_FILE, SETTINGS, UnexportableError, is_export_of
from robust_qa.model.settings import SETTINGS_FILE

log = logging.getLogger(__name__)

MODEL, EXPORT, REPORT = "model", "model-onnx", "report.html"
_LOSS = "export loss"
_WEIGHT_FILES = "config.json", "model.safetensors", "tokenizer.json"
_READER_FILES = *_WEIGHT_FILES, "tokenizer_config.json", ONNX_FILE, MANIFEST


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


def require_exportable_starts(starts: Sequence[str]) -> None:
    """Before the work. A start that cannot be had is for others to name."""
    from robust_qa.model.export import require_exportable

    for name in starts:
        try:
            folder = locate_model(name)
        except UserError:
            continue
        require_exportable(folder)


def save_model(fitted: Fitted, out: Path, store: Store, exports: bool) -> dict[str, float] | None:
    """Train and save it, unless it is there already. Returns what its export loses."""
    model, export, weights = out / MODEL, out / EXPORT, fitted.weights
    fields = fitted.fields if isinstance(fitted, FittedTable) else None
    card = model_card(fitted.findings.choice, fitted.settings)

    def write_settings(draft: Path, folder: Path) -> None:
        replace(fitted.settings, export=bool(weights)).save(draft)
        if fields:
            save_fields(fields, draft)
        write_card(card, draft, folder)

    if not weights:  # it is small and needs no torch, so it is its own export
        for folder in (model, export) if exports or export.exists() else (model,):
            with replacing_folder(folder) as draft:
                write_settings(draft, folder)
            _drop_stale(folder, _READER_FILES)
        return None

    from robust_qa.adaptation.export import export_with_loss
    from robust_qa.model.checkpoint import Checkpoint

    stale = () if fields else (DESCRIPTION, WEIGHTS)

    def write() -> None:
        weights.model(fitted.blend)  # trains, before any draft is begun
        with replacing_folder(model) as draft:
            Checkpoint(weights.model(fitted.blend), weights.start.folder).save(draft)
            write_settings(draft, model)
        _drop_stale(model, stale)
        weights.forget()
        store.save(_LOSS, write_export() if exports else None)

    def write_export() -> dict[str, float] | None:
        try:
            with replacing_folder(export) as draft:
                loss = export_with_loss(model, draft, fitted.probes, weights.start.device)
                write_card(card, draft, export)
        except UnexportableError as error:
            log.info("%s", error)
            return None
        _drop_stale(export, stale)
        if not loss["kept"]:
            replace(fitted.settings, export=False).save(model)
        return loss

    files = [model / name for name in (*_WEIGHT_FILES, *SETTINGS)]
    files += [export / ONNX_FILE] * exports
    key = weights.cache_key(fitted.blend), fitted.settings, card, exports, save_model
    store.files((key, fields and stored(fields)), files, write)
    if not exports and export.exists() and not is_export_of(export, model):
        log.warning("%s is from an earlier run; delete it, or renew it with --onnx.", export)
    return store.load(_LOSS)


def _drop_stale(folder: Path, names: Sequence[str]) -> None:
    """A folder keeps the files that the new model lacks, as they may be the user's."""
    for name in names:
        (folder / name).unlink(missing_ok=True)
