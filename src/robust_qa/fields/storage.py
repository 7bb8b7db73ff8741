"""A table's model as `fields.json` and `fields.npz`."""

import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from robust_qa.errors import UserError
from robust_qa.fields.column import Arrays
from robust_qa.fields.confidence import Calibration
from robust_qa.fields.familiar import Familiar
from robust_qa.fields.items.model import Items
from robust_qa.fields.judged.embedder import FILES as SHARED
from robust_qa.fields.model import Fields
from robust_qa.fields.ways import COLUMNS

DESCRIPTION, WEIGHTS, FORMAT = "fields.json", "fields.npz", 2


def stored(fields: Fields) -> tuple[dict[str, Any], Arrays]:
    columns = []
    arrays: dict[str, np.ndarray] = {}
    for number, (heading, column) in enumerate(fields.columns.items()):
        described, own = column.stored()
        calibration = asdict(fields.calibrations[heading])
        columns.append({"way": column.way, "calibration": calibration, **described})
        for name, array in own.items():
            arrays[f"{'shared' if name in SHARED else number}.{name}"] = array
    familiar = dict(vars(fields.familiar))
    arrays |= {name: familiar.pop(name) for name in Familiar.ARRAYS}
    described = {"format": FORMAT, **vars(fields), "columns": columns, "familiar": familiar}
    del described["calibrations"]
    if fields.items:
        described["items"], own = fields.items.stored()
        arrays |= {f"items.{name}": array for name, array in own.items()}
    return described, arrays


def save_fields(fields: Fields, folder: Path) -> None:
    described, arrays = stored(fields)
    (folder / DESCRIPTION).write_text(json.dumps(described, indent=2), encoding="utf-8")
    np.savez_compressed(folder / WEIGHTS, allow_pickle=False, **arrays)


def load_fields(folder: Path) -> Fields | None:
    if not (folder / DESCRIPTION).exists():
        return None
    try:
        described = json.loads((folder / DESCRIPTION).read_bytes())
        if (version := described.pop("format")) > FORMAT:
            raise UserError(f"{folder} is from a later robust-qa; upgrade to use this model.")
        with np.load(folder / WEIGHTS, allow_pickle=False) as arrays:
            return _restored(_from_format_1(described) if version == 1 else described, dict(arrays))
    except (OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{DESCRIPTION} or {WEIGHTS} in {folder} is damaged or missing; copy the model "
            "again, or run `robust-qa adapt` again."
        ) from error


def _restored(described: dict[str, Any], arrays: Arrays) -> Fields:
    columns, calibrations = {}, {}
    for number, own in enumerate(described.pop("columns")):
        way, calibration = own.pop("way"), Calibration(**own.pop("calibration"))
        column = COLUMNS[way].restored(
            own, {**_under("shared.", arrays), **_under(f"{number}.", arrays)}
        )
        columns[column.heading], calibrations[column.heading] = column, calibration
    shared: dict[str, Any] = {name: arrays[name] for name in Familiar.ARRAYS if name in arrays}
    described["familiar"] = Familiar(**described["familiar"], **shared)
    if described.get("items"):
        described["items"] = Items.restored(described["items"], _under("items.", arrays))
    return Fields(columns, calibrations, tuple(described.pop("headings")), **described)


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {k.removeprefix(prefix): array for k, array in arrays.items() if k.startswith(prefix)}


def _from_format_1(described: dict[str, Any]) -> dict[str, Any]:
    """All of its columns are copied."""
    columns = described.pop("fields")
    for own in columns:
        words, reader = own["by_words"], own["with_reader"]
        own["calibration"] = {key: (reader or words)[key] for key in ("slope", "intercept")}
        own["by_words"], own["with_reader"] = words["weights"], reader and reader["weights"]
        own |= {"way": "copied", "max_tokens": own.pop("longest"), "max_values": own.pop("most")}
    familiar = {"least_known": described.pop("least_known")}
    return described | {"columns": columns, "familiar": familiar}
