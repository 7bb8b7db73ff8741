"""From labelled questions to a finetuned reader."""

from collections.abc import Sequence
from dataclasses import replace

from robust_qa.finetuning.budget import Budget
from robust_qa.finetuning.fitted import Fitted
from robust_qa.finetuning.settings import Adaptation
from robust_qa.finetuning.starts import Finetuned, Start
from robust_qa.progress import without_warnings
from robust_qa.questions.candidates import cross_validate
from robust_qa.questions.choice import choose, outcome
from robust_qa.questions.findings import findings_of
from robust_qa.questions.folds import Questions, labelled_questions
from robust_qa.questions.plan import Workload, cheaper_plans
from robust_qa.task.examples import Example


def within_budget(examples: Sequence[Example], settings: Adaptation, budget: Budget) -> Adaptation:
    with without_warnings():
        labelled = labelled_questions(examples, settings.validation.most_questions, settings.seed)
    plans, workload = list(cheaper_plans(settings, len(labelled))), Workload(labelled, budget.speed)
    return budget.first_within(plans, workload.seconds, (labelled, settings))


def learn_questions(
    examples: Sequence[Example], starts: Sequence[Start], settings: Adaptation
) -> Fitted:
    """Cross-validate and choose. The weights learn from everything when they are first used."""
    questions = Questions.cut(examples, settings)
    candidates = [c for start in starts for c in cross_validate(start, questions, settings)]
    outcomes = [outcome(candidate, questions) for candidate in candidates]
    if settings.fixed_blend is None:
        chosen = choose(outcomes, questions.table)
    else:  # no fold has trained, so it takes over the settings of the starting weights
        chosen = replace(outcomes[0], candidate=replace(candidates[0], blend=settings.fixed_blend))
    final = chosen.candidate
    weights = Finetuned(final.start, final.training, "all questions")
    findings = findings_of(outcomes, chosen, questions)
    return Fitted(findings, weights, final.blend or 0.0, chosen.settings, questions.labelled)
