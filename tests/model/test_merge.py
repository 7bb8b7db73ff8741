from dataclasses import replace

import pytest
import torch
from tiny import FEW, tiny_model, windows_of

from robust_qa.model.training.merge import finetune_and_merge
from robust_qa.model.training.recipe import Recipe

RECIPE = Recipe(epochs=1, batch_size=2, learning_rate=1e-2)


def weights(recipe):
    model = tiny_model(blocks=1)
    finetune_and_merge(model, windows_of(FEW), recipe)
    return torch.nn.utils.parameters_to_vector(model.parameters()).detach()


def test_a_soup_is_the_mean_of_runs_from_one_start():
    runs = torch.stack([weights(replace(RECIPE, seed=seed)) for seed in (1, 1001, 2001)])
    assert not torch.allclose(runs[0], runs[1], atol=1e-3)
    torch.testing.assert_close(weights(replace(RECIPE, seed=1, soup=3)), runs.mean(dim=0))


def test_a_blend_lies_that_far_from_the_start():
    start, finetuned = weights(replace(RECIPE, epochs=0)), weights(RECIPE)
    blended = weights(replace(RECIPE, blend=0.25))
    torch.testing.assert_close(blended, 0.75 * start + 0.25 * finetuned)


def test_blocks_drawn_at_random_are_never_averaged():
    with pytest.raises(ValueError, match="cannot be averaged"):
        Recipe(reinit=1, soup=2)


def test_a_blended_run_is_validated_as_blended_and_trains_as_it_would_unvalidated():
    model, recipe = tiny_model(blocks=1), replace(RECIPE, blend=0.25, evaluate_every=1)
    seen = []

    def rising_f1():
        seen.append(torch.nn.utils.parameters_to_vector(model.parameters()).detach())
        return len(seen)

    finetune_and_merge(model, windows_of(FEW), recipe, rising_f1)
    assert len(seen) > 1
    torch.testing.assert_close(seen[-1], weights(recipe))
