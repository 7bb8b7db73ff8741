"""From a folder or a hub id to something that turns windows into logits."""

from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from tokenizers import Tokenizer

from robust_qa.errors import UserError
from robust_qa.hub import locate_model
from robust_qa.model.manifest import exported_files, has_no_reader
from robust_qa.model.onnx_runtime import onnx_predictor
from robust_qa.task.tokens import parse_tokenizer
from robust_qa.task.windows import Predict


@dataclass(frozen=True)
class Runner:
    folder: Path
    tokenizer: Tokenizer
    predict: Predict


def model_folder(model: str | Path) -> Path:
    """Refuses what this install cannot run, without the seconds that loading takes."""
    if exported_files(folder := Path(model).expanduser()) or has_no_reader(folder):
        return folder
    if not find_spec("torch"):
        raise UserError(
            f"{model} is not the folder of an export, and this install runs only those; "
            "make one with `robust-qa export` where all of robust-qa is installed."
        )
    return locate_model(str(model))


def load_runner(model: str | Path, device: str | None = None) -> Runner:
    """An export is run without importing torch."""
    if exported_files(folder := model_folder(model)):
        if device not in (None, "cpu"):
            raise UserError(f"An export runs on the CPU; for {device}, load the full model.")
        return Runner(folder, _exported_tokenizer(folder), onnx_predictor(folder))
    from robust_qa.model.checkpoint import load_model, load_tokenizer
    from robust_qa.model.packed import packed
    from robust_qa.model.predict import predict

    weights = packed(load_model(folder, device=device))
    return Runner(folder, load_tokenizer(folder), partial(predict, weights, fast=True))


def _exported_tokenizer(folder: Path) -> Tokenizer:
    file = folder / "tokenizer.json"
    try:
        return parse_tokenizer(file.read_text(encoding="utf-8"))
    except Exception as error:  # the library raises nothing narrower
        raise UserError(f"{file} is missing or damaged; export the model again.") from error
