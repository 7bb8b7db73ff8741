"""Peak memory on a very long passage, and in finetuning twelve blocks. The last line is JSON."""

import json
import tempfile
import time
from pathlib import Path

from processes import in_new_process

from robust_qa.hub import DEFAULT_MODEL, locate_model

TWELVE_BLOCKS = "deepset/roberta-base-squad2"
STEPS = 4


def export_small_model(folder: Path) -> None:
    """The default reader's tokenizer on one narrow block: its own take a quarter of an hour."""
    from transformers import AutoConfig, AutoModelForQuestionAnswering

    from robust_qa.model.checkpoint import Checkpoint
    from robust_qa.model.export import export_int8

    source = locate_model(DEFAULT_MODEL)
    sizes = {"num_hidden_layers": 1, "hidden_size": 16, "intermediate_size": 16}
    config = AutoConfig.from_pretrained(source, num_attention_heads=1, **sizes)
    Checkpoint(AutoModelForQuestionAnswering.from_config(config), source).save(folder / "model")
    export_int8(folder / "model", folder)


def answer_from_long_passage(export: Path, characters: int) -> float:
    from robust_qa import Reader
    from robust_qa.locations import SAMPLE
    from robust_qa.questions.labels.inputs import read_inputs

    text = "\n".join({e.context: None for e in read_inputs([SAMPLE / "indomain_train"], {}, ())})
    passage = (text * (characters // len(text) + 1))[:characters]
    reader, began = Reader.load(export), time.process_time()
    reader.answer("How deep is Lake Baikal?", passage)
    return time.process_time() - began


def finetune_twelve_blocks() -> None:
    from workload import BATCH_SIZE, real_lengths, synthetic_windows

    from robust_qa.model.checkpoint import load_model
    from robust_qa.model.memory import keep_freed_memory
    from robust_qa.model.training.finetune import finetune
    from robust_qa.model.training.recipe import Recipe

    keep_freed_memory()  # as the commands do
    windows = synthetic_windows(real_lengths(STEPS * BATCH_SIZE))
    finetune(
        load_model(locate_model(TWELVE_BLOCKS)), windows, Recipe(epochs=1, batch_size=BATCH_SIZE)
    )


def main() -> None:
    """This process imports no torch, as a child's peak starts from its parent's."""
    peaks = {}
    with tempfile.TemporaryDirectory() as scratch:
        in_new_process(export_small_model, Path(scratch))
        for characters in (10**6, 10**7):
            name = f"a passage of {characters:,} characters"
            seconds, peaks[name] = in_new_process(
                answer_from_long_passage, Path(scratch), characters
            )
            print(f"{name:44}{peaks[name]:6.2f} GB{seconds:7.1f} CPU seconds")
    name = f"finetuning {TWELVE_BLOCKS}"
    _, peaks[name] = in_new_process(finetune_twelve_blocks)
    print(f"{name:44}{peaks[name]:6.2f} GB")
    print(json.dumps({name: round(peak, 2) for name, peak in peaks.items()}))


if __name__ == "__main__":
    main()
