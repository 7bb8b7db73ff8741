import pytest
from safetensors.torch import load_file, save_file
from tiny import save_tiny_model

from robust_qa.errors import UserError
from robust_qa.model.checkpoint import load_model


def without(folder, part):
    weights = load_file(file := folder / "model.safetensors")
    save_file({name: own.clone() for name, own in weights.items() if part not in name}, file)
    return folder


@pytest.mark.parametrize("kind", ["distilbert", "bert", "roberta"])
def test_training_may_draw_a_new_span_head_but_never_a_missing_block(tmp_path, kind):
    folder = without(save_tiny_model(tmp_path / "model", kind, blocks=2), "qa_outputs")
    assert load_model(folder, new_head_seed=0).qa_outputs.out_features == 2
    with pytest.raises(UserError, match=r"no weights for .*layer\.1\."):
        load_model(without(folder, "layer.1."), new_head_seed=0)
