"""A learned gate: an MLP that weighs the experts for each question."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import nn
from transformers import PreTrainedModel

from robust_qa.errors import UserError
from robust_qa.model.batches import make_batch, shuffled_batches, to_device, within_budget
from robust_qa.model.checkpoint import Checkpoint, follow_umask, load_model
from robust_qa.model.device import loss_scaler, precision, token_budget
from robust_qa.model.encoder import span_logits
from robust_qa.model.training.finetune import require_finite, without_overflow
from robust_qa.model.training.recipe import GateRecipe, Recipe
from robust_qa.model.training.snapshots import Loop
from robust_qa.progress import progress
from robust_qa.studies.mixing import log_probabilities
from robust_qa.task.windows import Windows


def new_gate(width: int, experts: int, recipe: GateRecipe) -> nn.Sequential:
    """Its outputs are log weights."""
    torch.manual_seed(recipe.seed)
    widths = [width, *[recipe.hidden] * (recipe.layers - 1)]
    # Unit-length embeddings have tiny entries, from which a gate would learn very slowly.
    layers: list[nn.Module] = [nn.LayerNorm(width, elementwise_affine=False)]
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(recipe.dropout)]
    return nn.Sequential(*layers, nn.Linear(widths[-1], experts), nn.LogSoftmax(dim=-1))


@torch.inference_mode()
def gate_weights(gate: nn.Module, features: np.ndarray) -> np.ndarray:
    return gate.cpu().eval()(torch.tensor(features)).double().softmax(dim=-1).numpy()


def mixture_loss(log_weights: torch.Tensor, answer_log_probabilities: torch.Tensor) -> torch.Tensor:
    """Summed over questions. Takes [questions, experts] and [questions, experts, start | end]."""
    return -(log_weights[:, :, None] + answer_log_probabilities).logsumexp(dim=1).sum() / 2


def answered_examples(windows: Windows, name: str) -> np.ndarray:
    answered = np.unique(windows.example[windows.label[:, 0] > 0])
    if not answered.size:
        raise UserError(f"{name} has no answered question to train on; check its `train` splits.")
    return answered


def train_gate(
    gate: nn.Module,
    features: np.ndarray,
    windows: Windows,
    expert_logits: Sequence[np.ndarray],
    recipe: GateRecipe,
    name: str = "the gate",
) -> list[float]:
    """Train over frozen experts, whose stored logits are all that it needs. Returns the losses."""
    holding = np.flatnonzero(windows.label[:, 0] > 0)
    answer_slots = windows.slot_bounds[holding, None] + windows.label[holding]
    answers = np.full((windows.example_count, len(expert_logits), 2), -np.inf)
    for expert, logits in enumerate(expert_logits):
        at_answer = np.take_along_axis(log_probabilities(windows, logits), answer_slots, axis=0)
        np.logaddexp.at(answers[:, expert], windows.example[holding], at_answer)

    inputs, targets = torch.tensor(features), torch.tensor(answers, dtype=torch.float32)
    optimizer = torch.optim.AdamW(gate.train().parameters(), recipe.gate_learning_rate)
    answered, losses = answered_examples(windows, name), []
    for chosen in shuffled_batches(answered, recipe.batch_size, recipe.epochs, recipe.seed):
        loss = mixture_loss(gate(inputs[chosen]), targets[chosen]) / len(chosen)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    require_finite(losses)
    return torch.stack(losses).tolist()


def train_jointly(
    gate: nn.Module,
    features: np.ndarray,
    windows: Windows,
    experts: Sequence[PreTrainedModel],
    recipe: GateRecipe,
    name: str = "the mixture",
) -> list[float]:
    """Train the gate and its experts together, under the same loss. Returns the losses."""
    device = experts[0].device
    team = nn.ModuleList(experts).train()
    gate.to(device).train()
    groups = [
        {"params": list(gate.parameters()), "lr": recipe.gate_learning_rate},
        {"params": list(team.parameters()), "lr": recipe.learning_rate},
    ]
    optimizer = torch.optim.AdamW(groups, eps=Recipe.epsilon, weight_decay=0, fused=True)
    loop = Loop(nn.ModuleList([gate, team]), optimizer, loss_scaler(device), name)
    answered, done = answered_examples(windows, name), loop.resume()
    tokens = np.bincount(windows.example, windows.lengths).astype(int)
    steps = recipe.epochs * math.ceil(len(answered) / recipe.batch_size)
    batches = shuffled_batches(answered, recipe.batch_size, recipe.epochs, recipe.seed)

    def backward(chosen: np.ndarray) -> torch.Tensor:
        total = torch.zeros((), device=device)
        for part in within_budget(chosen, tokens, token_budget(experts)):
            answers = [_answer_log_probabilities(expert, windows, part) for expert in experts]
            log_weights = gate(to_device(features[part], device))
            loss = mixture_loss(log_weights, torch.stack(answers, dim=1)) / len(chosen)
            loop.scaler.scale(loss).backward()
            total += loss.detach()
        return total

    for chosen in progress(islice(batches, done, None), name, steps - done, "step"):
        loop.losses.append(without_overflow(loop, partial(backward, chosen)))
        loop.scaler.step(optimizer)
        loop.scaler.update()
        optimizer.zero_grad()
        if len(loop.losses) % 100 == 0 or len(loop.losses) == steps:
            require_finite(loop.losses[-100:])
        loop.save_if_due()
    return torch.stack(loop.losses).tolist()


def _answer_log_probabilities(
    expert: PreTrainedModel, windows: Windows, examples: np.ndarray
) -> torch.Tensor:
    """[examples, start | end]: `log_probabilities` at the answer, but with gradients."""
    groups = [windows.of_example(example) for example in examples]
    batch = make_batch(windows, np.concatenate(groups), expert.device)
    with precision(expert.device):
        slots = span_logits(expert, batch)[batch.slots]
    per_window = iter(slots.split((windows.size[np.concatenate(groups)] + 1).tolist()))
    answers = []
    for group in groups:
        window_logits = [next(per_window) for _ in group]
        at_answer = [
            torch.stack([logits[start, 0], logits[end, 1]])
            for logits, (start, end) in zip(
                window_logits, windows.label[group].tolist(), strict=True
            )
            if start
        ]
        everywhere = torch.cat([logits[1:] for logits in window_logits])
        answers.append(torch.stack(at_answer).logsumexp(dim=0) - everywhere.logsumexp(dim=0))
    return torch.stack(answers)


@dataclass(frozen=True)
class MixtureCheckpoint:
    gate: nn.Module
    experts: Sequence[Checkpoint]

    def save(self, folder: Path) -> None:
        for index, expert in enumerate(self.experts):
            expert.save(folder / f"expert_{index}")
        save_file(self.gate.cpu().state_dict(), folder / "gate.safetensors")
        follow_umask(folder / "gate.safetensors")


def load_mixture(
    folders: Sequence[Path], width: int, recipe: GateRecipe, resume: bool
) -> MixtureCheckpoint:
    """A new gate over the experts in `folders`, or, to `resume`, the mixture saved there."""
    saved = folders[0] if resume else None
    if saved:
        folders = [saved / f"expert_{i}" for i in range(len(list(saved.glob("expert_*"))))]
    experts = [Checkpoint(load_model(folder), folder) for folder in folders]
    gate = new_gate(width, len(experts), recipe)
    if saved:
        gate.load_state_dict(load_file(saved / "gate.safetensors"))
    return MixtureCheckpoint(gate, experts)
