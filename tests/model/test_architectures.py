"""Models other than the three that the rest of the tests use."""

import io

import numpy as np
import pytest
import sentencepiece
import torch
from tiny import FEW, windows_of
from transformers import AutoConfig, AutoModelForQuestionAnswering

from robust_qa.errors import UserError
from robust_qa.hub import read_architecture
from robust_qa.model.batches import make_batch
from robust_qa.model.encoder import padded_logits, span_logits
from robust_qa.model.export import export_int8, require_exportable
from robust_qa.model.layers import blocks_of
from robust_qa.model.loading import load_runner
from robust_qa.model.training.layers import prepare_layers
from robust_qa.model.training.recipe import Recipe
from robust_qa.task.settings import Windowing
from robust_qa.task.windows import cut_windows

SIZES = {
    "albert": {"embedding_size": 8},
    "electra": {"embedding_size": 8},
    "longformer": {"attention_window": 4},
    "mobilebert": {"embedding_size": 8, "intra_bottleneck_size": 8, "num_feedforward_networks": 3},
    "squeezebert": {"embedding_size": 16},
}


def small(kind, vocabulary=100):
    torch.manual_seed(0)
    config = AutoConfig.for_model(
        kind,
        vocab_size=vocabulary,
        hidden_size=16,
        intermediate_size=32,
        num_attention_heads=2,
        num_hidden_layers=2,
        max_position_embeddings=66,
        initializer_range=0.2,
        **SIZES.get(kind, {}),
    )
    return AutoModelForQuestionAnswering.from_config(config).eval()


@pytest.mark.parametrize(
    "kind", ["bert", "albert", "roberta", "xlm-roberta", "camembert", "mpnet", "longformer"]
)
def test_the_longest_input_is_the_longest_that_the_model_can_embed(tmp_path, kind):
    model = small(kind)
    model.config.save_pretrained(tmp_path)
    longest = read_architecture(tmp_path).longest_input
    model.base_model.embeddings(torch.full((1, longest), 7))
    with pytest.raises((IndexError, RuntimeError)):
        model.base_model.embeddings(torch.full((1, longest + 1), 7))


@pytest.mark.parametrize("kind", ["mobilebert", "squeezebert", "deberta", "longformer"])
def test_reinitialising_redraws_every_tensor_of_the_top_block(kind):
    model = small(kind)
    for parameter in model.parameters():
        parameter.data.fill_(7)
    prepare_layers(model, Recipe(reinit=1))
    bottom, top = blocks_of(model)
    assert [name for name, tensor in top.named_parameters() if (tensor == 7).any()] == []
    assert all((tensor == 7).all() for tensor in bottom.parameters())


def test_a_model_whose_blocks_lie_in_several_lists_is_not_reinitialised_in_part():
    config = AutoConfig.for_model("xlm", vocab_size=100, emb_dim=16, n_layers=2, n_heads=2)
    with pytest.raises(UserError, match="no separate blocks"):
        prepare_layers(AutoModelForQuestionAnswering.from_config(config), Recipe(reinit=1))


@pytest.mark.parametrize("kind", ["xlm-roberta", "camembert"])
def test_relatives_of_roberta_take_the_tuned_path_to_the_stock_logits(kind):
    model = small(kind, vocabulary=50265)
    batch = make_batch(windows_of(FEW[:3], "roberta"), np.arange(3), model.device)
    torch.testing.assert_close(span_logits(model, batch), padded_logits(model, batch))


@pytest.fixture(scope="module")
def albert(tmp_path_factory):
    """As older repositories have it: a SentencePiece file, and no tokenizer.json."""
    folder, pieces = tmp_path_factory.mktemp("albert"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{e.question} {e.context}".lower() for e in FEW),
        model_writer=pieces,
        vocab_size=50,
        pad_id=0, unk_id=1, bos_id=-1, eos_id=-1,
        control_symbols=["[CLS]", "[SEP]", "[MASK]"],
        minloglevel=2,
    )  # fmt: skip
    (folder / "spiece.model").write_bytes(pieces.getvalue())
    small("albert").save_pretrained(folder)
    return folder


def test_albert_loads_from_sentencepiece_and_is_told_the_passage_from_the_question(albert):
    """It was pretrained with token types, which transformers 5 leaves out unless asked."""
    runner, example = load_runner(albert), FEW[0]
    windows = cut_windows([example], runner.tokenizer, Windowing())
    pair = runner.tokenizer.encode(example.question, example.context)
    first = pair.ids.index(3) + 1  # after [SEP]
    types = (torch.arange(len(pair)) >= first).long()
    stock = small("albert")(torch.tensor([pair.ids]), token_type_ids=types[None]).start_logits[0]
    assert 1 not in pair.ids  # the unknown token
    np.testing.assert_allclose(runner.predict(windows)[1:, 0], stock[first:-1].detach(), atol=1e-4)


def test_another_architecture_without_a_tokenizer_json_is_exported_by_tracing(albert, tmp_path):
    export_int8(albert, tmp_path)
    (tmp_path / "export.json").unlink()  # it is then what release 0.3.0 wrote
    full, exported = load_runner(albert), load_runner(tmp_path)
    logits = [r.predict(cut_windows(FEW[:3], r.tokenizer, Windowing())) for r in (full, exported)]
    assert np.corrcoef(*map(np.ravel, logits))[0, 1] > 0.99
    assert b"site-packages" not in (tmp_path / "reader-int8.onnx").read_bytes()


def test_an_architecture_that_cannot_be_exported_is_refused_in_one_sentence(tmp_path, capfd):
    small("longformer").save_pretrained(tmp_path)
    capfd.readouterr()
    with pytest.raises(UserError, match="A longformer model cannot be exported"):
        require_exportable(tmp_path)
    assert capfd.readouterr() == ("", "")
