"""Export a reader to ONNX with int8 weights.

Every graph takes `tokens`, [ids | type ids, length], and gives [length, start | end].
"""

import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
from transformers import PreTrainedModel

from robust_qa.errors import UserError
from robust_qa.hub import read_architecture
from robust_qa.model.checkpoint import load_model, load_tokenizer
from robust_qa.model.encoder import LAYOUTS
from robust_qa.model.export.calibration import calibrate, calibration_windows
from robust_qa.model.export.fused import can_fuse, fused_graph
from robust_qa.model.export.pruning import shares_by_block
from robust_qa.model.export.traced import quantised, trace
from robust_qa.model.layers import blocks_of
from robust_qa.model.manifest import ONNX_FILE, copied_files, write_manifest
from robust_qa.model.onnx_runtime import open_session, run_windows
from robust_qa.task.examples import Example
from robust_qa.task.windows import Windows

log = logging.getLogger(__name__)
# A window is misread if the export's best start or end is this far behind in the model's logits.
_MISREAD_BY, _MOST_MISREAD = 1.0, 0.04


def export_int8(
    source: Path, target: Path, *, examples: Sequence[Example] = (), every_token: bool = False
) -> None:
    """`examples` calibrate the export, and need no labels. `every_token` turns pruning off."""
    model = load_model(source, device="cpu").eval().requires_grad_(False)
    tokenizer = load_tokenizer(source)
    if can_fuse(model.config):
        windows = calibration_windows(examples, tokenizer, read_architecture(source).longest_input)
        graph = _pruned_as_far_as_safe(model, windows, every_token)
    else:
        graph = quantised(trace(model))
    (target / ONNX_FILE).write_bytes(graph.SerializeToString())
    (target / "tokenizer.json").write_text(tokenizer.to_str(), encoding="utf-8")
    for name in copied_files(source):
        shutil.copyfile(source / name, target / name)
    write_manifest(source, target)


def require_exportable(folder: Path) -> None:
    """Instant for the architectures that we know. Of others, the first blocks are tried."""
    if read_architecture(folder).kind not in LAYOUTS:
        model = load_model(folder, new_head_seed=0, device="cpu").eval()
        with suppress(UserError):  # blocks that are shared are tried as they are
            del blocks_of(model)[2:]
        quantised(trace(model))


def _pruned_as_far_as_safe(
    model: PreTrainedModel, windows: Windows, every_token: bool
) -> onnx.ModelProto:
    """The lowest block gives up its pruning, and then the next, until the answers hold."""
    shares = {} if every_token else shares_by_block(model.config.num_hidden_layers)
    seen = calibrate(model, windows, LAYOUTS[model.config.model_type].projections[0], shares)
    frame = windows.template[0].tolist()
    separator = frame[frame.index(-1) + 1]
    while True:
        graph = fused_graph(model, seen, separator, shares)
        if not shares:
            return graph
        logits = run_windows(open_session(graph.SerializeToString()), windows)
        misread = _share_misread(windows, seen.logits, logits)
        if misread <= _MOST_MISREAD:
            return graph
        log.debug("Pruning from block %d on misreads %.2f of windows.", min(shares), misread)
        del shares[min(shares)]


def _share_misread(windows: Windows, exact: np.ndarray, exported: np.ndarray) -> float:
    parts = (np.split(logits, windows.slot_bounds[1:-1]) for logits in (exact, exported))
    behind = [
        (wanted[1:].max(0) - wanted[1:][found[1:].argmax(0), [0, 1]]).max()
        for wanted, found in zip(*parts, strict=True)
    ]
    return float(np.mean(np.array(behind) > _MISREAD_BY))
