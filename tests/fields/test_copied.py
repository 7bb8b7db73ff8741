import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from crates import EAGER
from tiny import asked, save_tiny_model

from robust_qa import Reader, adapt, fit
from robust_qa.fields.column import Label
from robust_qa.fields.copied import plan
from robust_qa.fields.copied.deciding import Shortlist
from robust_qa.fields.copied.fit import learn_copied
from robust_qa.fields.fit import are_fields
from robust_qa.fields.reading import Splice, windows_of
from robust_qa.fields.text import Text
from robust_qa.locations import SHIPPED
from robust_qa.model.checkpoint import load_model, load_tokenizer
from robust_qa.model.encoder import FrozenOutputs
from robust_qa.model.predict import predict
from robust_qa.task.examples import Example, Status
from robust_qa.task.settings import Windowing
from robust_qa.values import learn_kind

LEASES = SHIPPED / "examples/leases"
QUICK = replace(EAGER, recipe=replace(EAGER.recipe, epochs=1))


def leases(name="old"):
    table = pd.read_csv(LEASES / f"{name}.csv", dtype=str, keep_default_na=False)
    return table[["document", "Parties", "Start", "Monthly rent", "Term"]]


def cell(heading, text, *values):
    return Example(text, heading, text, status=Status.ANSWERED, values=values)


def test_a_table_that_the_words_learn_needs_no_torch_and_no_download(tmp_path):
    leases().to_csv(tmp_path / "old.csv", index=False)
    code = (
        "import sys; from robust_qa import Reader, adapt; table, old, new, out = sys.argv[1:]\n"
        "adapt(table, out, documents=old); rows = Reader.load(out + '/model-onnx').extract(new)\n"
        "print(rows[0]['Monthly rent'], 'torch' in sys.modules)"
    )
    paths = tmp_path / "old.csv", LEASES / "old", LEASES / "new", tmp_path / "out"
    done = subprocess.run([sys.executable, "-c", code, *paths], capture_output=True, text=True)
    assert done.stdout.split() == ["3650", "False"], done.stderr
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < 2_000_000


@pytest.mark.parametrize(
    ("heading", "written", "one", "other"),
    [
        ("Rent", "${}", "1,550", "1,551"),
        ("Start", "{}", "2022-04-27", "2022-04-28"),
        ("Number", "{}", "AB-70412", "AB-70413"),
    ],
)
def test_what_is_stored_does_not_depend_on_a_documents_own_digits(heading, written, one, other):
    def stored(first):
        values = [
            first,
            *(one.replace("5", str(n)).replace("4", str(n)) for n in (1, 2, 3, 6, 7, 8)),
        ]
        texts = [f"Order form\n{heading}: {written.format(value)}\nPage 1" for value in values]
        pairs = enumerate(zip(texts, values, strict=True))
        labels = [Label(cell(heading, t, value), Text.of(t), n % 3) for n, (t, value) in pairs]
        return learn_copied(heading, labels).column.stored()

    (described, arrays), (described_too, arrays_too) = stored(one), stored(other)
    assert described == described_too
    assert all(np.array_equal(arrays[name], arrays_too[name]) for name in arrays)


def test_only_a_column_that_the_reader_helps_keeps_it(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "robust_qa.fields.fit.can_gain", lambda own, _: own.column.kind.name != "text"
    )
    monkeypatch.setattr(plan, "has_a_say", lambda own: own.column.heading == "Start")
    start, out = save_tiny_model(tmp_path / "start", blocks=3), tmp_path / "out"
    adapted = adapt(leases(), out, documents=LEASES / "old", model=start, settings=QUICK)
    columns = adapted.reader.fields.columns
    assert [heading for heading in columns if columns[heading].with_reader] == ["Start"]
    before, after = load_model(start).state_dict(), load_model(adapted.model).state_dict()
    learned = {name for name in before if not torch.equal(before[name], after[name])}
    assert learned and all("layer.2." in name or "qa_outputs" in name for name in learned)
    for folder in ("model", "model-onnx"):
        rows = Reader.load(out / folder).extract(LEASES / "new")
        assert [row["Start"] for row in rows] == leases("new")["Start"].tolist()

    monkeypatch.undo()
    assert adapt(leases(), out, documents=LEASES / "old").reader.predict is None
    assert not [*out.glob("*/*.safetensors"), *out.glob("*/*.onnx")]


def test_keeping_the_frozen_blocks_outputs_changes_no_logit(tiny_folder):
    model, texts = load_model(tiny_folder), ["Ada left.", "Bob came to Oslo by train.", "Ada came."]
    splices = [Splice("Who?", text, [(0, len(text))]) for text in texts]
    windows = windows_of(splices, load_tokenizer(tiny_folder), Windowing(64, 16, 16))
    plain = predict(model, windows)
    model.frozen_outputs = FrozenOutputs(blocks=4)
    predict(model, windows.subset(np.array([1])))
    assert predict(model, windows) == pytest.approx(plain, abs=1e-5)
    assert len(model.frozen_outputs.outputs) == 3


def test_a_name_inside_another_word_is_a_rival_and_a_shorter_cut_is_not():
    phrases = [" kansas ", " arkansas ", " state of kansas "]
    places, scores = np.array([[0, 6], [10, 18], [20, 35]]), np.zeros(3)
    shortlist = Shortlist(places, ["kansas", "arkansas", "stateofkansas"], phrases, *[scores] * 3)
    assert shortlist.rivals_of([0]).tolist() == [False, True, False]


def test_durations_are_ranked_by_their_length():
    text = Text.of("Within 90 days, for 2 years, after 3 months, in 100 days.")
    sizes = text.mentions(learn_kind([["2 years"]], [text.text])).sizes
    assert np.argsort(sizes).tolist() == [0, 2, 3, 1]


def test_one_label_with_values_does_not_make_fields_of_other_questions():
    questions = [asked(f"Where is crate {n}?", f"Crate {n} is in Oslo.", "Oslo") for n in range(20)]
    assert not are_fields([*questions, cell("Owner", "Ada owns it.", "Ada")])


def test_a_clause_of_300_words_is_copied_whole_with_its_semicolons():
    def contract(n):
        duties = "; ".join(f"the Supplier shall cover loss of class {n + k}" for k in range(20 + n))
        clause = f"The Supplier indemnifies the Buyer as follows: {duties}; and nothing else."
        text = f"Agreement {n}\n\n1. Goods. They come weekly.\n\n2. Indemnity. {clause}"
        return clause, f"{text}\n\n3. Notices. They are in writing."

    reader = fit([cell("Indemnity", text, clause) for clause, text in map(contract, range(8))])
    clause, text = contract(17)
    (found,) = reader.cells_for([cell("Indemnity", text)])
    assert len(clause.split()) > 300 and found.text == clause
