import random

from robust_qa.fields.fit import learn_table
from robust_qa.fields.storage import load_fields, save_fields
from robust_qa.fields.text import Text
from robust_qa.finetuning.settings import Adaptation
from robust_qa.tables.reading import FieldTable
from robust_qa.task.examples import Example, Status

USUAL = [
    "The tenant keeps the premises in good repair.",
    "The landlord may inspect them on two days' notice.",
    "No failure or delay is a waiver of any right.",
    "The rent is paid each month in advance.",
    "Notices must be given in writing at the address above.",
    "The deposit is returned within thirty days of leaving.",
]
PETS = "The tenant may keep pets, such as a cat or a dog."


def lease(number, *sentences):
    found = [*random.Random(number).sample(USUAL, 4), *sentences]
    random.Random(number).shuffle(found)
    return f"This is the lease of flat number {number} in Mill Yard. " + " ".join(found)


def learn(heading, rows, without=("reader", "embedder")):
    examples = [
        Example(str(n), heading, text, status=Status.ANSWERED, values=tuple(filter(None, cell)))
        for n, (text, *cell) in enumerate(rows)
    ]
    return learn_table(FieldTable.of(examples), Adaptation(without=without[:1])).fields


def cell_of(fields, text):
    return fields.fill([Text.of(text, "new").document], None)[0][0]


def test_a_yes_rests_on_its_sentence_also_after_saving(tmp_path):
    rows = [(lease(n, PETS), "Yes") if n % 2 else (lease(n), "No") for n in range(16)]
    save_fields(learn("Pets", rows), tmp_path)
    fields = load_fields(tmp_path)
    cell = cell_of(fields, lease(99, PETS))
    assert (cell.text, cell.values[0].text) == ("Yes", PETS)
    assert [value.value for value, _ in cell.choices] == ["Yes", "No"]
    assert cell_of(fields, lease(98)).text == "No"
