"""Load and save Hugging Face folders. Weights are safetensors, and no remote code runs."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
import transformers
from safetensors import SafetensorError
from tokenizers import Tokenizer
from transformers import AutoModelForQuestionAnswering, AutoTokenizer, PreTrainedModel

from robust_qa.errors import UserError
from robust_qa.model.device import best_device
from robust_qa.task.examples import name_some
from robust_qa.task.tokens import parse_tokenizer


@dataclass(frozen=True)
class Checkpoint:
    model: PreTrainedModel
    tokenizer_folder: Path

    def save(self, folder: Path) -> None:
        with _quiet(f"The model cannot be saved in {folder}"):
            self.model.save_pretrained(folder)
            AutoTokenizer.from_pretrained(self.tokenizer_folder).save_pretrained(folder)
        for weights in folder.glob("*.safetensors"):
            follow_umask(weights)


def follow_umask(file: Path) -> None:
    """Safetensors writes files that only their owner can read, so no service could load them."""
    probe = file.with_name(f".{file.name}.mode")  # reading the umask itself would change it
    probe.touch()
    shutil.copymode(probe, file)
    probe.unlink()


@contextmanager
def _quiet(failure: str) -> Iterator[None]:
    """Hide the library's loading report and bars, and turn its refusals into one sentence."""
    logging = transformers.utils.logging
    level = logging.get_logger().level
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda _, args, options: logging.EmptyTqdm(*args, **options))
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise UserError(f"{failure}: {str(error).splitlines()[0].rstrip('.')}.") from error
    finally:
        logging.set_verbosity(level)
        logging.set_tqdm_hook(hook)


def load_model(
    folder: Path, *, new_head_seed: int | None = None, device: str | None = None
) -> PreTrainedModel:
    """A checkpoint without a span head is refused, unless there is a seed to draw one from."""
    place = best_device(device)
    if new_head_seed is not None:
        torch.manual_seed(new_head_seed)
    with _quiet(f"The model in {folder} cannot be used"):
        model, report = AutoModelForQuestionAnswering.from_pretrained(
            folder,
            dtype=torch.float32,  # a checkpoint saved in fp16 would otherwise train in fp16
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    body = f"{model.base_model_prefix}."
    missing = sorted(report["missing_keys"])
    if lost := [key for key in missing if key.startswith(body) and "pooler" not in key]:
        raise UserError(
            f"The model in {folder} has no weights for {name_some(lost, 1)}, which would start "
            "at random; save or download it again."
        )
    if missing and new_head_seed is None:
        raise UserError(
            f"The model in {folder} has no trained span head and would answer at random; "
            "choose one finetuned for question answering, such as deepset/tinyroberta-squad2."
        )
    return model.to(place)


def load_tokenizer(folder: Path) -> Tokenizer:
    try:
        with _quiet(f"The model in {folder} cannot be used"):
            wrapped = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except ImportError:  # of a word splitter such as MeCab, which only slow tokenizers use
        wrapped = None
    if wrapped is None or not hasattr(wrapped, "backend_tokenizer"):
        raise UserError(
            "Choose a model with a fast tokenizer, such as deepset/xlm-roberta-base-squad2; "
            f"that of {folder} cannot tell where in the text a token stands."
        )
    tokenizer = parse_tokenizer(wrapped.backend_tokenizer.to_str())
    # Without its files, transformers builds a tokenizer that knows only the special tokens.
    if tokenizer.get_vocab_size() <= len(wrapped.all_special_tokens):
        raise UserError(f"The model in {folder} has no tokenizer; save one into that folder.")
    return tokenizer
