"""Predict with an exported model. This needs no torch."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from robust_qa.errors import UserError
from robust_qa.progress import progress
from robust_qa.task.windows import Windows

ONNX_FILE = "reader-int8.onnx"


def require_onnx(packages: tuple[str, ...] = ("onnx", "onnxruntime", "onnxscript")) -> None:
    if not all(map(find_spec, packages)):
        raise UserError("ONNX models need more packages; install robust-qa with its `onnx` extra.")


def onnx_predictor(folder: Path) -> Callable[[Windows], np.ndarray]:
    require_onnx(("onnxruntime",))
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    try:
        session = onnxruntime.InferenceSession(
            folder / ONNX_FILE, providers=["CPUExecutionProvider"]
        )
    except Exception as error:  # the runtime's errors share no narrower base
        raise UserError(f"{folder / ONNX_FILE} is damaged; export it again.") from error

    def predict(windows: Windows) -> np.ndarray:
        """A window at a time: activations are scaled by their range, which a batch would share."""
        logits = np.empty((windows.slot_bounds[-1], 2), np.float32)
        for window in progress(range(len(windows)), "predicting", len(windows), "window"):
            (tokens,) = session.run(
                None, {"tokens": np.stack(windows.inputs(window)).astype(np.int64)}
            )
            passage = windows.passage_offset[window] + np.arange(windows.size[window])
            logits[slice(*windows.slot_bounds[window : window + 2])] = tokens[[0, *passage]]
        return logits

    return predict
