"""Find a pretrained model's files, in a folder or on the Hugging Face hub, without torch."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from robust_qa.errors import UserError

DEFAULT_MODEL = "deepset/tinyroberta-squad2"
# Never pickled weights, and never code.
_WANTED = ["*.json", "*.txt", "*.model", "model*.safetensors"]
_UNWANTED = ["onnx/*", "openvino/*", "coreml/*"]
_VOCABULARIES = ["tokenizer.json"], ["vocab.txt"], ["*.model"], ["vocab.json", "merges.txt"]
# A name of our own for a revision in the hub's cache, where any other program can move `main`.
_PIN = "robust-qa"
# These count positions from the padding token's id on, as the RoBERTa family does.
_OFFSET_POSITIONS = {
    "camembert", "data2vec-text", "ibert", "layoutlmv3", "lilt", "longformer", "luke", "markuplm",
    "mpnet", "xmod",
}  # fmt: skip


@dataclass(frozen=True)
class Architecture:
    blocks: int
    width: int
    inner_width: int
    vocabulary: int
    longest_input: int
    kind: str = "bert"

    @property
    def parameters(self) -> int:
        return self.block_parameters + self.vocabulary * self.width

    @property
    def block_parameters(self) -> int:
        return self.blocks * self.width * (4 * self.width + 2 * self.inner_width)

    def forward_flops(self, length: Any) -> Any:
        """Of one window, or of each in an array. A backward pass takes twice as many."""
        return length * (2 * self.block_parameters + 4 * self.blocks * self.width * length)


def _has_weights(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("model*.safetensors"))


def _has_tokenizer(folder: Path) -> bool:
    return any(all(any(folder.glob(name)) for name in names) for names in _VOCABULARIES)


def locate_model(source: str) -> Path:
    """The folder that holds `source`, downloaded on first use.

    A hub model then stays at that revision, so a study cannot change under its user's hands.
    """
    folder = Path(source).expanduser()
    if not folder.is_dir():
        try:
            folder = _download(source)
        except Exception as error:  # the hub's client raises its HTTP library's errors too
            raise UserError(f"The model {source} {_why_unavailable(error)}.") from error
        if _has_weights(folder) and not _has_tokenizer(folder):
            raise UserError(
                f"The tokenizer of {source} has not been downloaded; run this once with a "
                "network, or choose a model that has one."
            )
    if not _has_weights(folder):
        raise UserError(
            f"The model {source} has no config.json with model.safetensors beside it; "
            "pickled weights are not read, so save it again with save_pretrained."
        )
    return folder


def locate_file(source: str, revision: str, name: str) -> Path:
    """One file of a hub model, at that commit. Only its first use needs a network."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, name, revision=revision))
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise UserError(f"The model {source} {_why_unavailable(error)}.") from error


def model_at_hand(source: str) -> Path | None:
    """What `locate_model` would give, if that needs no network."""
    if (folder := Path(source).expanduser()).is_dir():
        return folder
    with suppress(ValueError):  # the hub refuses a name that is no model's
        return _pinned(source)
    return None


def _download(source: str) -> Path:
    """Only a finished download is pinned, so one that was cut off goes on at the next run."""
    from huggingface_hub import errors, snapshot_download

    if pinned := _pinned(source):
        return pinned
    begun = _cached(source, _PIN) or _cached(source, "main")
    revision = begun.name if begun else None  # a snapshot is named after its commit
    fetch = partial(snapshot_download, source, revision=revision, ignore_patterns=_UNWANTED)
    try:
        folder = Path(fetch(allow_patterns=[*_WANTED, "README.md"]))
    except errors.LocalEntryNotFoundError:  # offline, a cached model will do without its card
        return Path(fetch(allow_patterns=_WANTED, local_files_only=True))
    # Offline, the client gives whatever another program left, which may be the weights alone.
    if _has_weights(folder) and _has_tokenizer(folder):
        with suppress(OSError):  # a cache that is read-only cannot change either
            (folder.parents[1] / "refs" / _PIN).write_text(folder.name, encoding="utf-8")
    return folder


def _pinned(source: str) -> Path | None:
    folder = _cached(source, _PIN)
    return folder if folder and _has_tokenizer(folder) else None


def _cached(source: str, revision: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(source, "config.json", revision=revision)
    if isinstance(config, str) and _has_weights(Path(config).parent):
        return Path(config).parent
    return None


def _why_unavailable(error: Exception) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.GatedRepoError):
        return "is gated; accept its terms on its page of the hub, and run `hf auth login`"
    if isinstance(error, errors.HFValidationError):
        return "is neither a folder nor a name on the hub; check the path"
    if isinstance(error, errors.RepositoryNotFoundError):
        return (
            "is neither a folder nor on the hub; check its spelling or, if it is private, "
            "run `hf auth login`"
        )
    if isinstance(error, OSError) and error.errno and error.filename:
        return f"cannot be stored in {error.filename} ({error.strerror}); set HF_HOME elsewhere"
    return (
        f"is neither a folder nor to be had from the hub now ({type(error).__name__}); "
        "check its name and the network, and run this again"
    )


def read_architecture(folder: Path) -> Architecture:
    try:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        width = config.get("dim") or config["hidden_size"]
        kind, positions = config["model_type"], config.get("max_position_embeddings", 512)
        if "roberta" in kind or kind in _OFFSET_POSITIONS:
            positions -= 1 + config.get("pad_token_id", 1)
        return Architecture(
            blocks=config.get("n_layers") or config["num_hidden_layers"],
            width=width,
            inner_width=config.get("hidden_dim") or config.get("intermediate_size", 4 * width),
            vocabulary=config["vocab_size"],
            longest_input=positions,
            kind=kind,
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"{folder / 'config.json'} does not describe a BERT-like model ({error}); "
            "choose another model."
        ) from error
