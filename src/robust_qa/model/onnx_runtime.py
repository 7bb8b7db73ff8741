"""Predict with an exported model. This needs no torch."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from robust_qa.errors import UserError
from robust_qa.model.manifest import ONNX_FILE
from robust_qa.progress import progress
from robust_qa.task.windows import Predict, Windows

_MANY_WINDOWS = 64  # enough to repay opening a second session


def _thread_limit() -> int:
    """0 for none. By itself the runtime takes every core, even where torch is told not to."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdigit() else 0


def open_session(graph: Path | bytes, threads: int | None = None) -> Any:
    # From its import on, ONNX Runtime reports to its makers. Only this variable stops all of it.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for builds that do not read the variable
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # its errors are raised too
    options.intra_op_num_threads = threads or _thread_limit()
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def onnx_predictor(folder: Path) -> Predict:
    file = folder / ONNX_FILE
    try:
        session, written = open_session(file), file.stat().st_mtime_ns
    except Exception as error:  # the runtime's errors share no narrower base
        raise UserError(f"{file} is damaged; export it again.") from error

    @cache
    def single_threaded() -> Any:
        """Unless the file has been deleted or replaced since the first session was opened."""
        unchanged = file.is_file() and file.stat().st_mtime_ns == written
        return open_session(file, threads=1) if unchanged else None

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    streams = _thread_limit() or cores or 1
    shareable = 0  # windows so far, in calls that had enough for every core

    def predict(windows: Windows) -> np.ndarray:
        """Cores that share a window wait for each other, so of many windows each takes its own."""
        nonlocal shareable
        if streams > 1 and len(windows) >= 4 * streams:
            shareable += len(windows)
            if shareable >= _MANY_WINDOWS and single_threaded():
                return run_windows(single_threaded(), windows, streams)
        return run_windows(session, windows)

    return predict


def run_window(session: Any, windows: Windows, window: int) -> list[np.ndarray]:
    """Each output of the graph, at the window's slots."""
    outputs = session.run(None, {"tokens": np.stack(windows.inputs(window)).astype(np.int64)})
    slots = np.append(0, windows.passage_offset[window] + np.arange(windows.size[window]))
    return [output[slots] for output in outputs]


def run_windows(session: Any, windows: Windows, streams: int = 1) -> np.ndarray:
    """A window at a time: activations are scaled by their range, which a batch would share."""
    logits = np.empty((windows.slot_bounds[-1], 2), np.float32)

    def run(window: int) -> None:
        slots = slice(*windows.slot_bounds[window : window + 2])
        (logits[slots], *_) = run_window(session, windows, window)

    with ThreadPoolExecutor(streams) as pool:
        finished = (pool.map if streams > 1 else map)(run, range(len(windows)))
        list(progress(finished, "predicting", len(windows), "window"))
    return logits
