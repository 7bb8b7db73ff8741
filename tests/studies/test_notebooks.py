import json

import nbformat
import pytest
from nbclient import NotebookClient

from robust_qa.commands.init import project_files
from robust_qa.locations import SHIPPED


def outputs_of(name, project):
    notebook = nbformat.read(SHIPPED / "notebooks" / f"{name}.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    where = {"metadata": {"path": str(project / "notebooks")}}
    NotebookClient(notebook, timeout=120, resources=where).execute()
    return json.dumps([cell.get("outputs") for cell in notebook.cells])


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("1-explore-the-data", "cluster 1"),
        ("2-compare-variants", "augmented against plain"),
        ("3-read-the-errors", "accepted:"),
    ],
)
def test_a_notebook_is_stored_bare_and_runs_on_a_finished_study(sample_study, name, shown):
    for file, text in project_files("mine").items():
        (sample_study.folder / file).parent.mkdir(parents=True, exist_ok=True)
        (sample_study.folder / file).write_text(text)
    (sample_study.folder / "notebooks").mkdir(exist_ok=True)
    assert shown in outputs_of(name, sample_study.folder)


def test_the_notebook_on_curves_runs_on_a_table_of_fields(field_study):
    shown = outputs_of("4-a-learning-curve", field_study)
    assert "With 8 documents, Words and reader scores as Words alone" in shown
    assert "Monthly rent" in shown
