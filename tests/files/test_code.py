import shutil

import pytest

from robust_qa.files.store import code

FILES = {
    "nodes.py": """
from toy import plots
from toy.loss import loss
LIMIT = 3
def train():
    from toy.lazy import step
    return step(loss, _helper())
def _helper():
    return LIMIT
def draw():
    return plots.COLOUR
""",
    "loss.py": """
'The loss.'
from toy.maths import square
def loss(x):
    return square(x)  # why
""",
    "maths.py": """
def square(x):
    if x < 0:
        raise ValueError(f'{x} is odd')
    return x * x
""",
    "lazy.py": 'TEMPLATE = "page.html"\ndef step(loss, n):\n    return loss(n)\n',
    "page.html": "<p>",
    "en.toml": 'per = "each"',
    "plots.py": 'COLOUR = "blue"\n',
}


def digest_of_train(folder, edit=("", "")):
    (folder / "toy").mkdir(parents=True)
    for name, text in FILES.items():
        (folder / "toy" / name).write_text(text.replace(*edit))
    return code._digest("toy.nodes", "train", folder / "toy")


@pytest.mark.parametrize(
    ("edit", "stale"),
    [
        (("# why", "# another reason"), False),
        (("The loss.", "Another docstring."), False),
        (("{x} is odd", "no {x}, please"), False),
        (("x < 0", "x < 1"), True),
        (("blue", "red"), False),
        (("plots.COLOUR", "None"), False),
        (("x * x", "x ** 3"), True),
        (("loss(n)", "-loss(n)"), True),
        (("LIMIT = 3", "LIMIT = 4"), True),
        (("<p>", "<div>"), True),
        (("each", "every"), True),
    ],
)
def test_only_code_that_a_node_reaches_makes_it_stale(tmp_path, edit, stale):
    assert (digest_of_train(tmp_path / "old") != digest_of_train(tmp_path / "new", edit)) == stale


@pytest.mark.parametrize(
    ("module", "function", "stale"),
    [
        ("modeling.nodes", "train_and_predict", False),
        ("modeling.per_domain", "adapt_and_predict", False),
        ("adapt", "adapt_to_files", False),
        ("adapt", "write_report", True),
    ],
)
def test_a_plots_colour_and_a_message_retrain_nothing(tmp_path, module, function, stale):
    edited = shutil.copytree(code.PACKAGE, tmp_path / "robust_qa")
    edits = {"analysis/canvas.py": "#0072B2", "model/training/finetune.py": "lower learning_rate"}
    for name, words in edits.items():
        text = (edited / name).read_text()
        assert words in text
        (edited / name).write_text(text.replace(words, "red"))
    node = f"robust_qa.pipelines.{module}", function
    assert (code._digest(*node, edited) != code._digest(*node, code.PACKAGE)) == stale
