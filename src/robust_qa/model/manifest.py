"""The files of an export, and the record of which model they were made from."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from robust_qa.errors import UserError
from robust_qa.files.atomic import locked
from robust_qa.files.store.digests import digest

ONNX_FILE = "reader-int8.onnx"
MANIFEST, FORMAT = "export.json", 2
SETTINGS_FILE, FIELDS_FILE = "robust_qa.json", "fields.npz"
SETTINGS = SETTINGS_FILE, FIELDS_FILE, "fields.json"  # what decides answers, besides the weights
# Of the logits' spread. Noise of this size costs about 0.4 F1; the default models' is 0.04 to 0.05.
MOST_ROUNDING_ERROR = 0.1
# The architectures whose exports were measured to stay within 0.5 F1, pruning included. DistilBERT
# loses over 2 by pruning, and up to 0.9 by rounding alone (benchmarks/rounding.py).
EXPORTS_WELL = ("roberta",)
_DESCRIPTIONS = "config.json", "tokenizer_config.json", "README.md"
_WEIGHTS = "config.json", "model*.safetensors", "*token*.json", "vocab.*", "merges.txt", "*.model"


class UnexportableError(UserError):
    """The model is sound, but has to be used as it is."""


def copied_files(source: Path) -> list[str]:
    return [name for name in (*_DESCRIPTIONS, *SETTINGS) if (source / name).is_file()]


def files_of_export(source: Path) -> list[str]:
    return [ONNX_FILE, MANIFEST, "tokenizer.json", *copied_files(source)]


def weights_digest(source: Path) -> str:
    """Of all that the graph and its tokenizer are made from."""
    return digest({file.name: file for pattern in _WEIGHTS for file in source.glob(pattern)})


def write_manifest(source: Path, target: Path) -> None:
    manifest = {
        "format": FORMAT,
        "files": files_of_export(source),
        "source": weights_digest(source),
    }
    (target / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / ONNX_FILE).is_file():
        return {"files": []}
    if not (folder / MANIFEST).is_file():  # format 1 was a copy of an adapted model's folder
        return {"files": [ONNX_FILE, "tokenizer.json", SETTINGS_FILE, *_DESCRIPTIONS]}
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise UserError(f"{folder} is from a later robust-qa; upgrade to use this export.")
        return {"files": manifest["files"], "source": manifest.get("source")}
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{folder / MANIFEST} is damaged; delete it.") from error


def exported_files(folder: Path) -> list[str]:
    """The names that an export wrote into `folder`, if one did."""
    return _read_manifest(folder)["files"]


def has_no_reader(folder: Path) -> bool:
    """Whether it is a table's model that needs none. That is its own export."""
    readers = "config.json", ONNX_FILE
    return (folder / "fields.json").is_file() and not any((folder / n).exists() for n in readers)


def is_export_of(export: Path, source: Path) -> bool:
    """Whether it is whole, and has the weights and settings that `source` has now."""
    try:
        manifest = _read_manifest(export)
    except (UserError, OSError):
        return False
    return (
        bool(manifest.get("source"))
        and all((export / name).is_file() for name in manifest["files"] if name != "README.md")
        and (export / ONNX_FILE).stat().st_size > 0
        and all(digest(export / name) == digest(source / name) for name in SETTINGS)
        and manifest["source"] == weights_digest(source)
    )


@contextmanager
def replacing_export(out: Path, source: Path) -> Iterator[Path]:
    """Yield a draft for an export of `source`, whose files then replace those of any in `out`.

    The folder itself stays where it is: it may be a mount point, or a shell's working folder.
    """
    _refuse_to_overwrite(out, source)  # before the lock, so that a refusal leaves no trace
    busy = f"Wait for the export that is writing to {out}, or choose another --out."
    with locked(out / ".export.lock", busy):
        draft = out / ".export.draft"
        shutil.rmtree(draft, ignore_errors=True)  # of one that was killed
        draft.mkdir()
        try:
            yield draft
            _refuse_to_overwrite(out, source)
            if earlier := exported_files(out):
                # Until the last file is in, an empty graph marks the folder as an export's, but
                # not as one that could answer with a mixture of two models.
                (draft / "empty").touch()
                (draft / "empty").replace(out / ONNX_FILE)
            for file in list(out.iterdir()):
                if file.name in earlier and file.name not in (ONNX_FILE, MANIFEST):
                    file.unlink()
            for name in (MANIFEST, "tokenizer.json", *copied_files(source), ONNX_FILE):
                (draft / name).replace(out / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _refuse_to_overwrite(out: Path, source: Path) -> None:
    if not next(folder for folder in (out, *out.absolute().parents) if folder.exists()).is_dir():
        raise UserError(f"Choose another --out; {out} lies under a file.")
    # Another model's settings would not be overwritten, but this one would answer by them.
    for name in sorted({*files_of_export(source), *SETTINGS} - set(exported_files(out))):
        if (out / name).exists():
            raise UserError(f"{out / name} is not from an earlier export; choose another --out.")
