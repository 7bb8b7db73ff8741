"""Each contender does one round of work on windows of the given lengths and returns seconds."""

import tempfile
import time
from collections.abc import Callable
from functools import cache

import numpy as np
import torch
import transformers
from workload import BATCH_SIZE, FULL_LENGTH, random_distilbert, synthetic_windows

from robust_qa.model.device import best_device, fast_dtype
from robust_qa.model.memory import keep_freed_memory
from robust_qa.model.training.finetune import finetune
from robust_qa.model.training.recipe import Recipe

MATMUL_SHAPE = 4096, 768, 3072
Features = list[dict[str, torch.Tensor]]
the_model = cache(random_distilbert)


def now() -> float:
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter()


def timed(work: Callable[[], object]) -> float:
    began = now()
    work()
    return now() - began


def features(lengths: np.ndarray) -> Features:
    windows = synthetic_windows(lengths)
    return [
        {"input_ids": torch.from_numpy(windows.inputs(index)[0]), "label": torch.from_numpy(label)}
        for index, label in enumerate(windows.label)
    ]


def collate(rows: Features, width: int | None = None) -> dict[str, torch.Tensor]:
    width = width or max(len(row["input_ids"]) for row in rows)
    ids = torch.stack(
        [torch.nn.functional.pad(r["input_ids"], (0, width - len(r["input_ids"]))) for r in rows]
    )
    labels = torch.stack([row["label"] for row in rows])
    return {
        "input_ids": ids,
        "attention_mask": (ids > 0).long(),
        "start_positions": labels[:, 0],
        "end_positions": labels[:, 1],
    }


def padded_batches(lengths: np.ndarray) -> list[dict[str, torch.Tensor]]:
    rows = features(lengths)
    batches = [
        collate(rows[i : i + BATCH_SIZE], FULL_LENGTH) for i in range(0, len(rows), BATCH_SIZE)
    ]
    return [{key: value.to(best_device()) for key, value in batch.items()} for batch in batches]


def train_ours(lengths: np.ndarray) -> float:
    keep_freed_memory()  # as the commands do
    model, windows = the_model(), synthetic_windows(lengths)
    return timed(lambda: finetune(model, windows, Recipe(epochs=1, batch_size=BATCH_SIZE)))


def train_padded(lengths: np.ndarray) -> float:
    """The course's loop."""
    model, batches = the_model().train(), padded_batches(lengths)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-5)
    began = now()
    for batch in batches:
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    return now() - began


def train_trainer(lengths: np.ndarray, **settings: object) -> float:
    """Only the steps are timed, so Trainer's set-up does not count against it."""
    marks = []

    class Stopwatch(transformers.TrainerCallback):
        def on_step_begin(self, *_: object, **__: object) -> None:
            marks.append(now())

        on_step_end = on_step_begin

    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=BATCH_SIZE,
            num_train_epochs=1,
            remove_unused_columns=False,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            dataloader_pin_memory=torch.cuda.is_available(),
            **settings,
        )
        trainer = transformers.Trainer(
            the_model(), arguments, collate, features(lengths), callbacks=[Stopwatch()]
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return marks[-1] - marks[0]


def train_trainer_grouped(lengths: np.ndarray) -> float:
    """The limit of length grouping: the same number of tokens, in batches of one length each.

    Trainer's own sampler groups within 50 batches, more than a round holds, and can only do worse.
    """
    groups = np.sort(lengths).reshape(-1, min(BATCH_SIZE, len(lengths)))
    grouped = np.repeat(groups.mean(axis=1).round().astype(int), groups.shape[1])
    return train_trainer(grouped, train_sampling_strategy="sequential")


def train_trainer_in_bf16(lengths: np.ndarray) -> float:
    return train_trainer(lengths, bf16=True, use_cpu=best_device().type == "cpu")


def matmul(_: np.ndarray) -> float:
    """The best of many, into a ready buffer, so that allocation cannot lower the ceiling."""
    rows, inner, columns = MATMUL_SHAPE
    shapes = (rows, inner), (inner, columns), (rows, columns)
    dtype = fast_dtype(best_device())  # as ours trains
    left, right, out = (torch.randn(shape, device=best_device(), dtype=dtype) for shape in shapes)
    return min(timed(lambda: torch.mm(left, right, out=out)) for _ in range(10))
