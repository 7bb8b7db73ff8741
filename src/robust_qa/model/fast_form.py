"""The form of a model that answers fastest here. On a CPU that is an export, which is made once."""

import json
import logging
import os
import shutil
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from robust_qa.files.atomic import locked
from robust_qa.files.folders import replacing_folder
from robust_qa.files.store.digests import digest
from robust_qa.hub import locate_model
from robust_qa.locations import cache_root
from robust_qa.model.manifest import (
    FORMAT,
    MOST_ROUNDING_ERROR,
    ONNX_FILE,
    SETTINGS,
    SETTINGS_FILE,
    UnexportableError,
    exported_files,
    has_no_reader,
    is_export_of,
    weights_digest,
)

log = logging.getLogger(__name__)
_REFUSAL = "refused.txt"  # in place of an export, so that it is not tried at every start
_MOST_CACHED = 8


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

    key = digest([FORMAT, weights_digest(folder), [folder / name for name in SETTINGS]])
    cached = _cache_folder() / key[:16]
    if wait and not _is_settled(cached, folder):
        try:
            _export_once(folder, cached, str(model))
        except OSError as error:
            log.warning(
                "Set ROBUST_QA_CACHE to a folder with room for an export, to answer faster; "
                "%s cannot be written (%s).",
                cached.parent,
                error.strerror,
            )
    with suppress(OSError):  # it may be missing, or read-only
        os.utime(cached)  # those that were used last are kept
    return cached if is_export_of(cached, folder) else model


def _has_gpu() -> bool:
    import torch

    return torch.cuda.is_available()


def _allows_export(folder: Path) -> bool:
    """`adapt` forbids it where it has measured a loss."""
    try:
        return json.loads((folder / SETTINGS_FILE).read_bytes()).get("export", True)
    except FileNotFoundError:
        return True
    except (OSError, ValueError, AttributeError):  # loading the model will say what is wrong
        return False


def _cache_folder() -> Path:
    return cache_root() / "exports"


def _is_settled(cached: Path, folder: Path) -> bool:
    return is_export_of(cached, folder) or os.path.exists(cached / _REFUSAL)  # noqa: PTH110


def _export_once(folder: Path, cached: Path, name: str) -> None:
    log.info("Exporting %s, once, so that it answers faster; --no-export skips this.", name)
    with locked(cached.parent / ".lock"):
        if _is_settled(cached, folder):  # by the command that held the lock
            return
        with replacing_folder(cached) as draft:
            if refusal := _export_or_refuse(folder, draft):
                log.info("The full model will answer, as %s.", refusal)
                (draft / ONNX_FILE).unlink(missing_ok=True)
                (draft / _REFUSAL).write_text(refusal, encoding="utf-8")
        by_use = sorted(cached.parent.glob("[!.]*"), key=lambda path: path.stat().st_mtime)
        for unused in by_use[:-_MOST_CACHED]:
            shutil.rmtree(unused, ignore_errors=True)


def _export_or_refuse(folder: Path, draft: Path) -> str | None:
    """Nobody has asked for this export, so it must not cost them answers."""
    from robust_qa.model.export import export_int8

    try:
        error = export_int8(folder, draft)
    except UnexportableError:
        return "its architecture cannot be exported"
    return None if error <= MOST_ROUNDING_ERROR else "rounding to int8 would change its answers"
