import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from tiny import asked, peaks, windows_of

from robust_qa.analysis.disagreements import marked_passage
from robust_qa.analysis.scores import score_table
from robust_qa.datasets.questions import QuestionsDataset
from robust_qa.datasets.results import TableDataset
from robust_qa.model.settings import ReaderSettings
from robust_qa.studies.findings.clusters import expert_matrix
from robust_qa.studies.findings.mixtures import mixture_table
from robust_qa.studies.findings.plots import boxplot, sweep_plot
from robust_qa.studies.findings.routing import best_expert_by_domain
from robust_qa.studies.findings.scoring import under_each_rule
from robust_qa.studies.findings.style import label
from robust_qa.studies.findings.typeset import latex_table, plain


def test_scores_are_given_by_domain_over_questions_and_over_domains():
    run = {"variant": "v", "seed": 0, "split": "val", "rule": "ours"}
    f1 = [100, 100, 100, 0, np.nan]  # the last is unlabelled
    scores = score_table(
        pd.DataFrame({**run, "domain": list("aaabb"), "f1": f1, "exact_match": f1})
    )
    assert scores[["domain", "questions", "f1"]].to_numpy().tolist() == [
        ["all questions", 4, 75],
        ["mean of domains", 4, 50],
        ["a", 3, 100],
        ["b", 1, 0],
    ]


def test_overlapping_answers_are_both_marked():
    assert marked_passage("by the Harbour Trust.", [(3, 14), (7, 20)]) == [
        ("by ", ""),
        ("the ", "a"),
        ("Harbour", "ab"),
        (" Trust", "b"),
        (".", ""),
    ]


def test_each_domain_gets_its_best_expert_and_a_new_domain_the_best_overall():
    examples = [asked("Who?", "Ada", "Ada", domain=domain) for domain in "aab"]
    f1 = np.array([[90, 90, 0], [0, 0, 100]])
    assert best_expert_by_domain(examples, f1, ["b", "a", "new"]).tolist() == [1, 0, 0]


def test_a_cluster_without_questions_is_named_in_the_matrix():
    answers = {"expert_0": pd.DataFrame({"seed": 0, "f1": [100.0, 50.0]})}
    matrix = expert_matrix(answers, np.array([0, 0]), k=2)
    assert matrix.columns[1:].tolist() == ["cluster 0 (2 questions)", "cluster 1 (no questions)"]
    assert matrix.iloc[0, 1] == 75


def test_one_good_expert_beside_a_broken_one_is_no_specialisation():
    good = np.tile([100.0, 100, 100, 0], 10)
    asked_of = {"domain": "a", "passage": range(40)}
    experts = {"expert 0": good, "expert 1": 0.0, "weight 0": 0.5, "weight 1": 0.5}
    diagnosis = pd.DataFrame({**asked_of, **experts, "seed": 0, "gate": good, "uniform": good})
    seeds = pd.concat(pd.DataFrame({**asked_of, "seed": seed, "f1": good}) for seed in range(2))
    found = mixture_table({"gate": diagnosis}, seeds).iloc[0]
    assert (found["oracle"], found["best expert"], found["best seed"]) == (75, 75, 75)
    assert "no clearly greater choice" in found["the experts"]


def test_a_sweep_of_equal_scores_has_an_axis_of_at_least_one_point():
    runs = {"variant": ["none", "one", "two"], "domain": "all questions", "rule": "ours"}
    scores = pd.DataFrame({**runs, "f1": 0.0, "exact_match": 0.0})
    figure = sweep_plot(scores, {"none": 0, "one": 1, "two": 2}, "augment.copies")
    assert all(np.ptp(axis.get_ylim()) >= 1 for axis in figure.axes)


def test_a_sweep_draws_its_first_value_too():
    runs = {"variant": list("abc"), "domain": "all questions", "rule": "ours"}
    scores = pd.DataFrame({**runs, "f1": [15.4, 11.7, 18.5], "exact_match": 0.0})
    axis = sweep_plot(scores, {"a": 1, "b": 2, "c": 4}, "epochs").axes[0]
    assert [tick.get_text() for tick in axis.get_xticklabels()] == ["1", "2", "4"]
    assert axis.lines[0].get_ydata().tolist() == [15.4, 11.7, 18.5]


def test_scores_print_as_mean_and_deviation_with_the_best_of_each_split_in_bold():
    rows = [("val", "α = 1", 61.26, 1.04), ("val", "b", 60.0, np.nan)]
    rows += [("test", "α = 1", 50.0, 2.0), ("test", "b", 55.0, np.nan)]
    lines = latex_table(
        pd.DataFrame(rows, columns=["split", "variant", "F1", "F1 SD"])
    ).splitlines()
    assert lines[8:12] == [
        r"val & $\alpha$ = 1 & \textbf{61.3$_{\pm1.0}$} \\",
        r"val & b & 60.0 \\",
        r"test & $\alpha$ = 1 & 50.0$_{\pm2.0}$ \\",
        r"test & b & \textbf{55.0} \\",
    ]


def test_latex_shows_names_as_text():
    table = pd.DataFrame({"variant": [r"a_b & \c 5%"], "F1": [-1.234], "Holm p": [0.0001]})
    assert r"a\_b \& \textbackslash{}c 5\% & $-$1.23 & \textless{}0.001 \\" in latex_table(table)


def test_a_formula_in_a_title_is_set_as_one_and_a_price_or_a_command_is_not():
    title = r"$\lambda = 0.5$ for $5 to $10"
    assert plain(title) == "λ = 0.5 for $5 to $10"
    assert label(title) == r"$\lambda = 0.5$ for \$5 to \$10"
    latex = latex_table(pd.DataFrame({"variant": [title, r"$\input{x}$"]}))
    assert r"$\lambda = 0.5$ for \$5 to \$10" in latex and r"\$\textbackslash{}input" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_tables_fit_a_papers_column_and_a_curves_needs_no_scaling(tmp_path):
    def overflows(columns, package=""):
        scores = {f"{16 * 2**n}": 61.3 for n in range(columns)}
        scores |= {f"{size} SD": 1.5 for size in scores}
        table = pd.DataFrame({"questions": ["Finetuning with synonyms"], **scores})
        paper = r"\documentclass{article}\textwidth=7.7cm" + package + r"\begin{document}\noindent "
        (tmp_path / "paper.tex").write_text(paper + latex_table(table) + r"\end{document}")
        log = subprocess.check_output(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path)
        return bool(re.search(b"Overfull", log))

    assert not overflows(4)
    assert overflows(9) and not overflows(9, r"\usepackage{graphicx}")


def test_at_a_columns_width_a_boxplot_still_has_a_scale():
    runs = {"variant": ["Finetuning with synonyms", "b"], "domain": "all questions", "rule": "ours"}
    scores = pd.DataFrame({**runs, "f1": [61.3, 64.1], "exact_match": [40.2, 47.0]})
    pairs = pd.DataFrame(columns=["variant", "against", "metric", "Welch Holm p"])
    with rc_context({"figure.figsize": (3.2, 2.4)}):
        figure = boxplot(scores, runs["variant"], pairs)
    figure.draw_without_rendering()
    for axis in figure.axes:
        low, high = axis.get_xlim()
        assert sum(low <= tick <= high for tick in axis.get_xticks()) >= 2
        assert axis.get_position().width > 0.3


def test_stored_examples_keep_their_document_and_values(tmp_path):
    dataset = QuestionsDataset(str(tmp_path / "examples.parquet"))
    plain = asked("Parties", "Ada and Bo", "Ada")
    for examples in ([plain], [plain, replace(plain, document="a.pdf", values=("Ada", "Bo"))]):
        dataset.save(examples)
        assert dataset.load() == examples


def test_a_name_is_never_a_formula_or_a_missing_value_in_a_saved_table(tmp_path):
    dataset = TableDataset(filepath=str(tmp_path / "table.csv"))
    table = pd.DataFrame({"domain": ["=1+1", "NA", "'s"], "F1": [-1.0, np.nan, 2.0]})
    dataset.save(table)
    assert "'=1+1,-1.0" in (tmp_path / "table.csv").read_text()
    pd.testing.assert_frame_equal(dataset.load(), table)


def test_only_the_courses_data_is_also_scored_without_one_token_answers():
    def answers(domain):
        example = asked("Where?", "It went to Oslo today.", "Oslo", domain=domain)
        windows = windows_of([example], train=False)
        logits, readers = peaks(example, windows, {"Oslo": 9}), {domain: ReaderSettings()}
        table = under_each_rule([example], windows, logits, readers, variant="v", seed=0, split="s")
        return table.set_index("rule")["exact_match"].to_dict()

    assert answers("race") == {"ours": 100, "course": 0}
    assert answers("leases") == {"ours": 100}
