"""The one training loop."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch.nn import functional
from transformers import PreTrainedModel

from robust_qa.errors import DivergedError, UserError
from robust_qa.model.batches import make_batch, shuffled_batches, within_budget
from robust_qa.model.device import loss_scaler, precision, token_budget
from robust_qa.model.encoder import span_logits
from robust_qa.model.training.layers import prepare_layers
from robust_qa.model.training.optimizer import make_optimizer, prepare_step
from robust_qa.model.training.recipe import Recipe
from robust_qa.model.training.snapshots import Loop
from robust_qa.progress import progress
from robust_qa.task.windows import Windows
from robust_qa.tricks import Trick

log = logging.getLogger(__name__)

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class History:
    losses: list[float]  # one per step
    selection_f1: dict[int, float]  # by step
    kept_step: int


def span_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """The mean cross-entropy of [windows, longest, start | end], whose padding is -inf.

    Transformers' own loss counts padding in the softmax, so it depends on the rest of the batch.
    """
    if labels.ndim == 3:  # each window has several labels, which share its weight
        return -logits.log_softmax(dim=1).gather(1, labels).mean()
    return functional.cross_entropy(logits, labels)


def accumulate_gradients(
    model: PreTrainedModel,
    windows: Windows,
    chosen: np.ndarray,
    own_loss: Loss | None = None,
    scale: Callable[[torch.Tensor], torch.Tensor] = lambda loss: loss,
) -> torch.Tensor:
    """Add the gradient of the batch's mean loss, in parts that fit the device, and return it."""
    total = torch.zeros((), device=model.device)
    for part in within_budget(chosen, windows.lengths, token_budget([model])):
        batch = make_batch(windows, part, model.device)
        with precision(model.device):
            logits = span_logits(model, batch)
        if own_loss:  # a window at a time, since label smoothing and its like would count padding
            each = zip(logits.split(batch.lengths), batch.labels, strict=True)
            loss = torch.stack([own_loss(row[None], label[None]) for row, label in each]).mean()
        else:
            loss = span_loss(batch.padded(logits, -math.inf), batch.labels)
        loss = loss * (len(part) / len(chosen))
        scale(loss).backward()
        total += loss.detach()
    return total


def without_overflow(loop: Loop, backward: Callable[[], torch.Tensor]) -> torch.Tensor:
    """Call `backward`, which adds scaled gradients and returns the loss, until they fit in fp16.

    The scaler itself would skip the step. A short run has none to spare, and the schedule and the
    bias correction would count a step that Adam never took.
    """
    loss = backward()
    while loop.scaler.is_enabled() and loss.isfinite():
        gradients = [p.grad for p in loop.model.parameters() if p.grad is not None]
        if torch.nn.utils.get_total_norm(gradients).isfinite():
            break
        if loop.scaler.get_scale() < 1:
            raise DivergedError("its gradients turned NaN; lower learning_rate or set clip")
        loop.scaler.update(loop.scaler.get_scale() / 2)
        loop.optimizer.zero_grad(set_to_none=False)
        loss = backward()
    return loss


def take_step(loop: Loop, recipe: Recipe, step: int, steps: int) -> None:
    if recipe.clip:
        loop.scaler.unscale_(loop.optimizer)
        torch.nn.utils.clip_grad_norm_(loop.model.parameters(), recipe.clip)
    prepare_step(loop.optimizer, recipe, step, steps)
    loop.scaler.step(loop.optimizer)
    loop.scaler.update()


def require_finite(losses: list[torch.Tensor], own_loss: Trick | None = None) -> None:
    if losses and not torch.stack(losses).isfinite().all():
        check = f"check {own_loss.function} in {own_loss.file.name}, or " if own_loss else ""
        raise DivergedError(f"its loss turned NaN; {check}lower learning_rate or set clip")


def finetune(
    model: PreTrainedModel,
    windows: Windows,
    recipe: Recipe,
    selection_f1: Callable[[], float] | None = None,
    name: str = "training",
) -> History:
    """Train `model` in place. With `selection_f1` it ends at its best step, else at its last."""
    if recipe.epochs and not len(windows):
        raise UserError(f"{name} has no labelled question to train on; check its `train` splits.")
    torch.manual_seed(recipe.seed)
    prepare_layers(model, recipe)
    on_cpu, basis = model.device.type == "cpu", (name, model.name_or_path, recipe, windows)
    loop = Loop(model, make_optimizer(model, recipe), loss_scaler(model.device), basis)
    own_loss = recipe.loss.load() if recipe.loss else None
    # Gradients made anew at each step would lie among the activations and fragment a CPU's heap.
    # On a GPU, adding to standing ones would cost a launch each.
    for parameter in model.parameters():
        parameter.grad = torch.zeros_like(parameter) if parameter.requires_grad and on_cpu else None
    steps = recipe.steps(len(windows))  # which no number of epochs can exceed
    batches = shuffled_batches(range(len(windows)), recipe.batch_size, steps, recipe.seed)
    check_every = 1 if on_cpu else 100  # reading a loss makes the host wait for a GPU

    if done := loop.resume():
        log.info("%s goes on from step %d of %d.", name, done, steps)
    remaining = progress(islice(batches, done, steps), name, steps - done, "step")
    for step, chosen in enumerate(remaining, start=done + 1):
        model.train()
        backward = partial(
            accumulate_gradients, model, windows, chosen, own_loss, loop.scaler.scale
        )
        loop.losses.append(without_overflow(loop, backward))
        take_step(loop, recipe, step, steps)
        loop.optimizer.zero_grad(set_to_none=not on_cpu)

        if step % check_every == 0 or step == steps:
            require_finite(loop.losses[-check_every:], recipe.loss)
        if selection_f1 and (step % recipe.steps_between_evaluations(steps) == 0 or step == steps):
            loop.scores[step] = selection_f1()
            if max(loop.scores, key=loop.scores.__getitem__) == step:
                loop.kept_weights = {
                    key: value.clone() for key, value in model.state_dict().items()
                }
        loop.save_if_due()

    model.zero_grad()
    if loop.kept_weights:
        model.load_state_dict(loop.kept_weights)
    model.eval()
    kept_step = max(loop.scores, key=loop.scores.__getitem__, default=steps)
    return History(torch.stack(loop.losses).tolist() if loop.losses else [], loop.scores, kept_step)
