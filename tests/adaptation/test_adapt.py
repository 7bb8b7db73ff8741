import json
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from crates import EAGER, EAGER_KEYS, crates
from projects import merged
from safetensors.numpy import load_file
from tiny import save_tiny_model, tokenizer
from transformers import AutoModelForQuestionAnswering

import robust_qa
from robust_qa import fit
from robust_qa.__main__ import main
from robust_qa.adaptation import export, procedure
from robust_qa.errors import UserError
from robust_qa.finetuning import starts
from robust_qa.finetuning.settings import Adaptation
from robust_qa.locations import SHIPPED
from robust_qa.model.speed import Speed
from robust_qa.questions.labels import examples_from_rows
from robust_qa.questions.labels.inputs import read_inputs
from robust_qa.questions.steps import read, windows_to_read
from robust_qa.studies.execution.config import StudyConfigLoader

adapt = partial(robust_qa.adapt, onnx=False)


def command(*arguments):
    return CliRunner().invoke(main, ["adapt", *map(str, arguments)], catch_exceptions=False)


def saved(out):
    return [(out / "model" / name).read_bytes() for name in ("model.safetensors", "robust_qa.json")]


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("start"), blocks=1)


@pytest.fixture(scope="module")
def adapted(tmp_path_factory, start):
    out = tmp_path_factory.mktemp("adapted")
    return adapt(crates(96), out, model=start, no_answer="none", settings=EAGER, onnx=True)


@pytest.fixture
def trainings(monkeypatch):
    """The name of each finetuning, with the windows that it learned from."""
    finetune, seen = starts.finetune_and_merge, {}

    def watched(model, windows, recipe, name):
        finetune(model, windows, recipe, name=name)
        seen[name] = windows

    monkeypatch.setattr(starts, "finetune_and_merge", watched)
    return seen


def test_a_dataframe_becomes_a_model_that_answers_and_abstains(adapted):
    (found,), (absent,) = adapted.reader.answer_batch(
        ("Where is crate 41?", f"Well, crate 41 went to {town} by train.")
        for town in ("Oslo", "somewhere")
    )
    assert (found.text, found.confidence > 0.8, absent.text) == ("Oslo", True, "")
    assert adapted.estimate["after"] > 90 > 50 > adapted.estimate["before"]
    assert "Before and after" in adapted.report.read_text()
    _, loading = AutoModelForQuestionAnswering.from_pretrained(
        adapted.model, output_loading_info=True
    )
    assert not loading["missing_keys"]
    assert str(adapted.model.parents[1]) not in (adapted.model / "README.md").read_text()


def test_the_command_python_and_both_kinds_of_study_give_the_same_model(project, start):
    recipe = EAGER_KEYS | {"epochs": 2}
    conf = project.folder / "conf/adapt/parameters.yml"
    tree = merged(yaml.safe_load(conf.read_text()), {"defaults": recipe})
    conf.write_text(yaml.safe_dump(tree))
    for split in ("oodomain_train", "oodomain_val"):
        (project.folder / "corpus" / split).mkdir(parents=True)
        file = project.folder / "corpus" / split / "my crates.xlsx"
        crates(48).query("Answer != 'none'").to_excel(file, index=False)

    result = command(file, "--out", "command", "--model", start, "--no-export")
    assert "on questions that it had not seen" in result.stdout
    settings = Adaptation(recipe=replace(Adaptation().recipe, **recipe))
    python = adapt(file, "python", model=start, settings=settings)
    assert python.findings.choice["blend"] > 0
    assert len(set(python.findings.folds["of_question"])) == 3
    project.model = str(start)
    project.run(env="adapt", adapt={"files": {"paths": str(file)}, "out": "kedro"})
    folders = [project.folder / name for name in ("command", "python", "kedro")]
    assert saved(folders[0]) == saved(folders[1]) == saved(folders[2])
    pages = [(folder / "report.html").read_text() for folder in folders]
    assert len({re.sub(r"--model \S+", "", page) for page in pages}) == 1

    project.configure(
        seeds=1,
        corpus={"path": "corpus", "subsample": {"oodomain_train": 1, "oodomain_val": 1}},
        defaults=tree["defaults"] | {"start": str(start)},
        variants={"first": {"adapt": True}},
        run=["first"],
    )
    project.run()
    examples, reader = read_inputs([file], {}, ()), python.reader
    windows = windows_to_read(examples, reader.tokenizer, reader.settings)
    stored = np.load(project.folder / "data/07_model_output/small/first/seed_0/logits.npz")
    expected = read(examples, windows, reader.predict, reader.settings)
    assert np.array_equal(stored["oodomain_val"], expected)


def test_the_shipped_configuration_is_pythons_default():
    loader = StudyConfigLoader(conf_source=str(SHIPPED / "conf"), env="adapt")
    assert loader.study.adaptation == Adaptation()


def test_no_folds_model_has_seen_its_held_out_passages(tmp_path, start, trainings, monkeypatch):
    monkeypatch.setattr("robust_qa.questions.candidates._CLEARLY_ABSENT", -np.inf)
    rows = [
        {
            "question": f"{ask} {n}?",
            "context": f"Crate {n} is at pier {n + 50}.",
            "answer": n + 50,
        }
        for n in range(12)
        for ask in ("Where is", "Who has")
    ]
    result = adapt(rows, tmp_path, model=start, settings=EAGER)
    folds = result.findings.held_out["fold"].to_numpy()
    for fold in range(3):
        windows = trainings[f"fold {fold}"]
        assert len(windows) > 16  # the negative pairs are among them
        seen = {
            tokenizer().decode(windows.passage_tokens[first : first + size])
            for first, size in zip(windows.first, windows.size, strict=True)
        }
        assert seen == {rows[i]["context"].lower() for i in np.flatnonzero(folds != fold)}


def test_a_killed_run_keeps_its_first_plan_and_resumes_to_the_same_bytes(
    tmp_path, start, trainings, monkeypatch
):
    def run(out, flops):
        speed = Speed("cpu", flops, flops, 1e12)
        monkeypatch.setattr("robust_qa.model.speed.measure_speed", lambda device: speed)
        trainings.clear()
        adapt(crates(48), tmp_path / out, model=start, no_answer="none", settings=EAGER, minutes=1)
        return list(trainings)

    assert run("fast", 1e12) == ["fold 0", "fold 1", "fold 2", "all questions"]
    assert run("slow", 2e6) == ["fold 0", "fold 1", "all questions"]
    finetune = starts.finetune_and_merge

    def killed_in_fold_1(model, windows, recipe, name):
        if name == "fold 1":
            raise KeyboardInterrupt
        finetune(model, windows, recipe, name)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(starts, "finetune_and_merge", killed_in_fold_1)
        run("killed", 2e6)
    assert run("killed", 1e12) == ["fold 1", "all questions"]
    assert saved(tmp_path / "killed") == saved(tmp_path / "slow")
    assert run("killed", 1e12) == []


def test_a_start_is_kept_where_finetuning_does_harm(tmp_path, adapted, trainings):
    ruinous = replace(EAGER, recipe=replace(EAGER.recipe, learning_rate=3.0, clip=None))
    result = adapt(crates(48), tmp_path, model=adapted.model, no_answer="none", settings=ruinous)
    scores = result.findings.candidates["F1"]
    assert (scores.iloc[-1] > 95, scores.iloc[0] < 80) == (True, True)
    assert "it keeps the starting weights" in result.summary
    before, kept = (load_file(f / "model.safetensors") for f in (adapted.model, result.model))
    assert all(np.array_equal(before[name], kept[name]) for name in before)


def test_a_second_start_with_another_tokenizer_is_a_candidate(tmp_path, adapted):
    first = save_tiny_model(tmp_path / "first", "roberta", blocks=1)
    untrained = replace(EAGER, recipe=replace(EAGER.recipe, epochs=0))
    models = [first, adapted.model]
    result = adapt(crates(48), tmp_path / "out", model=models, no_answer="none", settings=untrained)
    assert result.findings.choice["start"] == str(adapted.model)
    assert result.estimate["after"] > 95 > 50 > result.estimate["before"]
    assert "Here one was." in result.report.read_text()


def test_a_start_that_cannot_be_had_is_skipped_with_a_sentence(tmp_path, start, caplog):
    missing, rows = tmp_path / "no model", crates(12, blank=None)
    result = adapt(rows, tmp_path, model=[start, missing], settings=EAGER)
    assert set(result.findings.candidates["start"]) == {str(start)}
    assert "Adapting goes on without it." in caplog.text
    with pytest.raises(UserError, match="no model is neither a folder"):
        adapt(rows, tmp_path, model=missing)


def test_test_questions_are_scored_and_never_learned_from(tmp_path, start):
    rows, options = crates(48, blank=None), {"model": start, "settings": EAGER}
    test = rows[:8].assign(Question=lambda frame: "And " + frame["Question"], Answer="train")
    plain = adapt(rows, tmp_path, **options)
    weights = saved(tmp_path)
    tested = adapt(rows, tmp_path, test=test, **options)
    assert saved(tmp_path) == weights
    assert (plain.estimate["after"] > 90, tested.test["after"][0] < 30) == (True, True)
    assert "On your 8 test questions" in tested.report.read_text()
    with pytest.raises(UserError, match="among those to learn from"):
        adapt(rows, tmp_path, test=rows[:2], **options)


def test_ten_questions_on_one_passage_get_a_caveat(tmp_path, start, cases):
    file = cases / "many_questions_long_passage.json"
    result = adapt(file, tmp_path, model=start, settings=EAGER)
    assert "all questions are about one passage" in result.report.read_text()


def test_blank_answers_are_left_out_and_the_summary_says_so(tmp_path, start):
    result = adapt(crates(48, blank=None), tmp_path, model=start, settings=EAGER)
    assert result.summary.endswith("Rows that are unlabelled were not used: 12.")
    assert (len(result.findings.held_out), result.estimate["after"] > 90) == (36, True)


def test_the_users_files_beside_and_inside_the_model_stay(tmp_path, start):
    def run(count):
        adapt(crates(count), tmp_path, model=start, no_answer="none", settings=EAGER)
        return (tmp_path / "model/README.md").read_text()

    assert "on 12 labelled" in run(12)
    theirs = [tmp_path / name for name in ("model/.git/HEAD", "model/LICENSE", "work/notes.txt")]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    card = run(16)
    assert "on 16 labelled" in card
    (tmp_path / "model/README.md").write_text(edited := card.replace("labelled", "checked"))
    assert run(20) == edited
    assert "on 20 labelled" in (tmp_path / "model/README.robust-qa.md").read_text()
    assert [path.read_text() for path in theirs] == ["mine"] * 3


@pytest.mark.parametrize("theirs", ["model/config.json", "report.html"])
def test_what_adapt_did_not_write_is_never_replaced(tmp_path, start, theirs):
    (tmp_path / "work").mkdir()
    (tmp_path / theirs).parent.mkdir(exist_ok=True)
    (tmp_path / theirs).write_text("mine")
    with pytest.raises(UserError, match="exists and is not from"):
        adapt(crates(12), tmp_path, model=start)
    assert (tmp_path / theirs).read_text() == "mine"


def test_a_second_adapt_into_one_folder_is_told_to_wait(tmp_path, start):
    with procedure.outputs.claimed(tmp_path, []), pytest.raises(UserError, match="another --out"):
        adapt(crates(12), tmp_path, model=start)


def test_the_saved_weights_are_made_as_those_that_were_scored(tmp_path, start, monkeypatch):
    finetune, heads = starts.finetune_and_merge, {}

    def keeping(model, windows, recipe, name):
        finetune(model, windows, recipe, name=name)
        heads[name] = model.qa_outputs.weight.detach().numpy().copy()

    monkeypatch.setattr(starts, "finetune_and_merge", keeping)
    settings = replace(EAGER, validation=replace(EAGER.validation, blends=(0.5,)))
    result = adapt(crates(48), tmp_path, model=start, no_answer="none", settings=settings)
    before, after = (
        load_file(folder / "model.safetensors")["qa_outputs.weight"]
        for folder in (start, result.model)
    )
    assert "keeping 50% of the change (chosen)" in result.report.read_text()
    assert after == pytest.approx((before + heads["all questions"]) / 2, abs=1e-6)


def test_the_saved_reader_gives_what_the_folds_scored_on_passages_of_many_windows(tmp_path, start):
    rows = [
        {
            "question": f"Who is {n}?",
            "context": f"It was {n}. " * 900 + "Ada left.",
            "answer": "Ada",
        }
        for n in range(8)
    ]
    result = adapt(rows, tmp_path, model=start, settings=replace(EAGER, fixed_blend=0))
    answers = [best for (best,) in result.reader.answer_batch(rows)]
    scored = result.findings.held_out[["start", "end", "unread"]].to_numpy().tolist()
    assert [[best.start, best.end, best.unread] for best in answers] == scored


def test_score_on_the_answers_from_long_documents_gives_what_the_test_option_reported(
    tmp_path, start
):
    (folder := tmp_path / "contracts").mkdir()
    labels = []
    for n in range(24):
        filler = "The crate shall be kept dry. " * 40
        text = (
            f"{filler * (n % 11)}Crate {n} went to Oslo by train. {filler * (11 - n % 11)}".strip()
        )
        (folder / f"{n}.txt").write_text(text)
        answer = "Oslo" if n % 3 or n < 16 else "Oslo by train"
        labels.append(
            {
                "document": f"{n}.txt",
                "question": f"Where did number {n} go?",
                "context": text,
                "answer": answer,
            }
        )
    test, questions, answers = (
        tmp_path / name for name in ("test.jsonl", "asked.csv", "answers.csv")
    )
    pd.DataFrame(labels[16:]).to_json(test, orient="records", lines=True)
    pd.DataFrame(labels[16:])[["document", "question"]].to_csv(questions, index=False)
    result = robust_qa.adapt(labels[:16], tmp_path / "out", model=start, settings=EAGER, test=test)

    def run(*words):
        return (
            CliRunner()
            .invoke(
                main,
                list(map(str, words)),
                catch_exceptions=False,
                env={"ROBUST_QA_NO_EXPORT": None},
            )
            .stdout
        )

    run("answer", questions, "--documents", folder, "--model", result.model, "--out", answers)
    scored = json.loads(run("score", test, answers, "--json"))["f1"]
    assert 0 < scored < 100
    assert scored == pytest.approx(result.test["after"][0])


def test_fit_gives_the_reader_that_adapt_saves_and_writes_nothing(
    tmp_path, start, adapted, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    examples = examples_from_rows(crates(96), no_answer=["none"])
    reader = fit(examples, EAGER.starting_from([str(start)]))
    assert list(reader.answer_examples(examples)) == list(adapted.reader.answer_examples(examples))
    assert not list(tmp_path.iterdir())


def test_an_export_is_used_unless_it_loses(tmp_path, start, adapted, monkeypatch):
    assert adapted.export_loss["f1"] > 90
    assert not json.loads(saved(adapted.model.parent)[1])["export"]  # of a DistilBERT
    monkeypatch.setattr(export, "EXPORTS_WELL", ("distilbert",))
    (tmp_path / "same").mkdir()
    examples = examples_from_rows(crates(16), no_answer=["none"])
    assert export.export_with_loss(adapted.model, tmp_path / "same", examples, None)["kept"]
    export_int8 = export.export_int8
    monkeypatch.setattr(export, "export_int8", lambda _, to, examples: export_int8(start, to))
    result = robust_qa.adapt(crates(48), tmp_path, model=start, no_answer="none", settings=EAGER)
    assert not json.loads(saved(tmp_path)[1])["export"]
    assert "could lose answers" in result.report.read_text()


def test_a_card_from_before_cards_had_a_checksum_gives_way_and_is_kept(tmp_path, start):
    adapt(crates(12), tmp_path, model=start, no_answer="none", settings=EAGER)
    earlier = "# An extractive reader, adapted with robust-qa\n\nOn 7 labelled questions."
    (tmp_path / "model/README.md").write_text(earlier)
    adapt(crates(16), tmp_path, model=start, no_answer="none", settings=EAGER)
    assert "on 16 labelled" in (tmp_path / "model/README.md").read_text()
    assert (tmp_path / "model/README.earlier.md").read_text() == earlier


def test_the_report_opens_with_the_verdict_and_the_command(adapted):
    opening = adapted.report.read_text().partition("<h1>")[2].partition("<h2>")[0]
    assert "Use this model: on questions that it had not seen, F1 rose from" in opening
    assert f"robust-qa answer QUESTIONS --model {adapted.model}" in opening


def test_the_report_claims_no_fitted_abstention_from_too_few_questions(tmp_path, start, adapted):
    result = adapt(crates(12, blank=None), tmp_path, model=start, settings=EAGER)
    assert "Too few questions lacked an answer" in result.report.read_text()
    assert "Too few questions lacked an answer" not in adapted.report.read_text()
