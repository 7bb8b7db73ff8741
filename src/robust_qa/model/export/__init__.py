"""Export a reader to ONNX with int8 weights.

Every graph takes `tokens`, [ids | type ids, length], and gives [length, start | end].
"""

import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from robust_qa.errors import UserError
from robust_qa.hub import read_architecture
from robust_qa.model.checkpoint import load_model, load_tokenizer
from robust_qa.model.encoder import LAYOUTS
from robust_qa.model.export.calibration import Calibration, calibrate, calibration_windows, few_of
from robust_qa.model.export.fused import RoundedModel, can_fuse, fused_graph, rounded_model
from robust_qa.model.export.pruning import Probe, fit_probe, shares_by_block
from robust_qa.model.export.traced import quantised_trace
from robust_qa.model.layers import blocks_of
from robust_qa.model.manifest import (
    EXPORTS_WELL,
    FIELDS_FILE,
    ONNX_FILE,
    copied_files,
    write_manifest,
)
from robust_qa.model.onnx_runtime import open_session, run_window, run_windows
from robust_qa.model.predict import predict
from robust_qa.progress import progress
from robust_qa.task.examples import Example
from robust_qa.task.windows import Windows

log = logging.getLogger(__name__)
# A window is misread if pruning's best start or end is this far behind in the unpruned logits.
_MISREAD_BY, _MOST_MISREAD = 1.0, 0.04


def export_int8(
    source: Path, target: Path, *, examples: Sequence[Example] = (), every_token: bool = False
) -> float:
    """`examples` calibrate the export, and need no labels. `every_token` turns pruning off.

    Returns how far rounding moves the logits, as a share of their spread.
    """
    model = load_model(source, device="cpu").eval().requires_grad_(False)
    tokenizer = load_tokenizer(source)
    windows = calibration_windows(examples, tokenizer, read_architecture(source).longest_input)
    few = few_of(windows)
    if can_fuse(model.config):
        # Fields weigh the logits of any span, likely or not.
        every_token |= (source / FIELDS_FILE).is_file()
        every_token |= model.config.model_type not in EXPORTS_WELL
        shares = {} if every_token else shares_by_block(model.config.num_hidden_layers)
        seen = calibrate(model, few)
        rounded, exact = rounded_model(model, seen), seen.logits
        graph = fused_graph(rounded, _separator(windows), {}, watched=shares)
    else:
        shares, exact, graph = {}, predict(model, few, "calibrating"), quantised_trace(model)
    session = _opened(graph)
    error = float(np.std(run_windows(session, few) - exact) / np.std(exact))
    if shares:
        probes, logits = _fit_probes(rounded, seen, session, windows, shares)
        del session
        graph = _pruned_as_far_as_safe(rounded, probes, windows, logits)

    (target / ONNX_FILE).write_bytes(graph.SerializeToString())
    (target / "tokenizer.json").write_text(tokenizer.to_str(), encoding="utf-8")
    for name in copied_files(source):
        shutil.copyfile(source / name, target / name)
    write_manifest(source, target)
    return error


def require_exportable(folder: Path) -> None:
    """Instant for the architectures that we know. Of others, the first blocks are tried."""
    if read_architecture(folder).kind not in LAYOUTS:
        model = load_model(folder, new_head_seed=0, device="cpu").eval()
        with suppress(UserError):  # blocks that are shared are tried as they are
            del blocks_of(model)[2:]
        quantised_trace(model)


def _opened(graph: onnx.ModelProto) -> Any:
    return open_session(graph.SerializeToString())


def _separator(windows: Windows) -> int:
    frame = windows.template[0].tolist()
    return frame[frame.index(-1) + 1]


def _fit_probes(
    rounded: RoundedModel,
    seen: Calibration,
    session: Any,
    windows: Windows,
    shares: dict[int, float],
) -> tuple[dict[int, Probe], list[np.ndarray]]:
    """And each passage's logits. The int8 graph gives the states, several times as fast as fp32."""
    outputs = [
        [output[1:] for output in run_window(session, windows, window)]
        for window in progress(range(len(windows)), "fitting probes", len(windows), "window")
    ]
    logits, *states = map(list, zip(*outputs, strict=True))
    blocks, layout = blocks_of(rounded.model), LAYOUTS[rounded.model.config.model_type]
    probes = {}
    for block, before, after in zip(shares, states[::2], states[1::2], strict=True):
        peaks = seen.peaks[blocks[block].get_submodule(layout.expand)]
        probes[block] = fit_probe(shares[block], before, after, logits, peaks)
    return probes, logits


def _pruned_as_far_as_safe(
    rounded: RoundedModel, probes: dict[int, Probe], windows: Windows, logits: list[np.ndarray]
) -> onnx.ModelProto:
    """The lowest block gives up its pruning, and then the next, until the answers hold."""
    while True:
        graph = fused_graph(rounded, _separator(windows), probes)
        if not probes or _keeps_the_answers(_opened(graph), windows, logits):
            return graph
        log.debug("Pruning from block %d on changes too many answers.", min(probes))
        del probes[min(probes)]


def _keeps_the_answers(session: Any, windows: Windows, logits: list[np.ndarray]) -> bool:
    misread = 0
    for window, wanted in progress(enumerate(logits), "checking", len(logits), "window"):
        found = run_window(session, windows, window)[0][1:].argmax(0)
        misread += (wanted.max(0) - wanted[found, [0, 1]]).max() > _MISREAD_BY
        if misread > _MOST_MISREAD * len(windows):
            return False
    log.debug("Pruning misreads %d of %d windows.", misread, len(windows))
    return True
