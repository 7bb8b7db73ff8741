"""The form of a model that answers fastest here. On a CPU that is an export, which is made once."""

import logging
import math
import os
import shutil
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from robust_qa.errors import UserError
from robust_qa.files.atomic import locked
from robust_qa.files.folders import replacing_folder
from robust_qa.files.store.digests import digest
from robust_qa.hub import locate_model, read_architecture
from robust_qa.locations import cache_root
from robust_qa.model.manifest import (
    EXPORTS_WELL,
    FORMAT,
    MOST_ROUNDING_ERROR,
    ONNX_FILE,
    SETTINGS,
    UnexportableError,
    exported_files,
    has_no_reader,
    is_export_of,
    weights_digest,
)
from robust_qa.model.settings import settings_of

log = logging.getLogger(__name__)
_REFUSAL = "refused.txt"  # in place of an export, so that it is not tried at every start
_MOST_CACHED = 8
_PRIVATE = 0o700  # a model may have learned from confidential documents


def fast_form(model: str | Path, device: str | None = None, *, wait: bool = True) -> str | Path:
    """What to give to `Reader.load`. Without `wait`, only an export that is ready will do."""
    folder, has_torch = Path(model).expanduser(), find_spec("torch") is not None
    if device not in (None, "cpu") or exported_files(folder) or has_no_reader(folder):
        return model
    if has_torch:
        if device is None and _has_gpu():
            return model
        folder = locate_model(str(model))
    if not _allows_export(folder):
        return model
    beside = Path(f"{folder.resolve()}-onnx")  # where `adapt` writes it
    if is_export_of(beside, folder):
        return beside
    if not has_torch:
        return model

    settings = [folder / name for name in SETTINGS]
    key = digest([FORMAT, MOST_ROUNDING_ERROR, weights_digest(folder), settings])
    cached = cache_root() / "exports" / key[:16]
    with suppress(OSError):  # it may be missing, or read-only
        cached.parent.chmod(_PRIVATE)
        os.utime(cached)  # those that were used last are kept
    if wait and not os.environ.get("ROBUST_QA_NO_CACHE") and not _is_settled(cached, folder):
        try:
            _export_once(folder, cached, str(model))
        except OSError as error:
            log.warning(
                "Set ROBUST_QA_CACHE to a folder with room for an export, to answer faster; "
                "%s cannot be written (%s).",
                cached.parent,
                error.strerror,
            )
    return cached if is_export_of(cached, folder) else model


def _has_gpu() -> bool:
    import torch

    return torch.cuda.is_available()


def _allows_export(folder: Path) -> bool:
    """Nobody has asked for this export, so it must not cost them answers."""
    try:  # `adapt` forbids it where it has measured a loss
        return read_architecture(folder).kind in EXPORTS_WELL and settings_of(folder).export
    except (OSError, UserError):  # loading the model will say what is wrong
        return False


def _is_settled(cached: Path, folder: Path) -> bool:
    return is_export_of(cached, folder) or os.path.exists(cached / _REFUSAL)  # noqa: PTH110


def _export_once(folder: Path, cached: Path, name: str) -> None:
    from robust_qa.model.export import export_int8

    log.info("Exporting %s, once, so that it answers faster; --no-export skips this.", name)
    cached.parent.mkdir(_PRIVATE, parents=True, exist_ok=True)
    cached.parent.chmod(_PRIVATE)  # which fails on a folder of somebody else's
    with locked(cached.parent / ".lock"):
        if _is_settled(cached, folder):  # by the command that held the lock
            return
        with replacing_folder(cached) as draft:
            try:
                error = export_int8(folder, draft)
            except UnexportableError:
                error = math.inf
            if error > MOST_ROUNDING_ERROR:
                log.info("The full model will answer, as an export would change its answers.")
                (draft / ONNX_FILE).unlink(missing_ok=True)
                (draft / _REFUSAL).touch()
        by_use = sorted(cached.parent.glob("[!.]*"), key=lambda path: path.stat().st_mtime)
        for unused in by_use[:-_MOST_CACHED]:
            shutil.rmtree(unused, ignore_errors=True)
