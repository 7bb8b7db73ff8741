"""From labelled examples to a reader. This needs no folder and no lock."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from robust_qa.fields import plan as fields
from robust_qa.fields.fit import are_fields, learn_from_words
from robust_qa.files.store.finished import Store
from robust_qa.finetuning.settings import Adaptation
from robust_qa.finetuning.starts import Finetuned, Start, load_starts
from robust_qa.progress import without_warnings
from robust_qa.questions.candidates import cross_validate
from robust_qa.questions.choice import choose, outcome
from robust_qa.questions.findings import Fitted, findings_of
from robust_qa.questions.folds import Questions, labelled_questions
from robust_qa.questions.plan import Budget, Workload, cheaper_plans
from robust_qa.reader import Reader
from robust_qa.task.examples import Example


def fit(
    examples: Sequence[Example],
    settings: Adaptation = Adaptation(),  # noqa: B008
    device: str | None = None,
) -> Reader:
    """The reader that `adapt` would save."""
    return learn(examples, settings, device).reader()


def learn(
    examples: Sequence[Example],
    settings: Adaptation,
    device: str | None = None,
    store: Store | None = None,
    budget: Budget | None = None,
) -> Fitted:
    """`store` keeps finished work for a later call, and `budget` may make the plan cheaper."""
    if are_fields(examples):
        return _learn_fields(
            examples, settings, partial(load_starts, device=device, store=store), budget
        )
    if budget:
        with without_warnings():
            labelled = labelled_questions(
                examples, settings.validation.most_questions, settings.seed
            )
        plans, workload = (
            list(cheaper_plans(settings, len(labelled))),
            Workload(labelled, budget.speed),
        )
        settings = budget.first_within(plans, workload.seconds, (labelled, settings))
    return learn_questions(examples, load_starts(settings, device, store), settings)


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
    return Fitted(weights, final.blend or 0.0, chosen.settings, findings, questions.labelled)


def _learn_fields(
    examples: Sequence[Example],
    settings: Adaptation,
    load: Callable[[Adaptation], list[Start]],
    budget: Budget | None,
) -> Fitted:
    starts = {False: load(settings)}
    columns, unlearned = learn_from_words(examples, settings.seed)
    epochs = fields.epochs_for(sum(len(column.cells) for column in columns), settings.recipe)
    plans = list(fields.cheaper_plans(epochs, settings.validation.folds))

    def starts_of(plan: fields.ReaderPlan) -> list[Start]:
        if plan.small not in starts:
            starts[plan.small] = load(
                replace(settings, starts=settings.starts[:1]).with_small_start()
            )
        return starts[plan.small]

    plan = plans[0]
    if budget:
        speed = budget.speed

        def seconds(plan: fields.ReaderPlan) -> float:
            return sum(plan.seconds(columns, start, speed) for start in starts_of(plan))

        plan = budget.first_within(plans, seconds, (examples, settings))
    guess, *rivals = (
        fields.learn_with_reader(columns, unlearned, s, plan) for s in starts_of(plan)
    )
    return fields.chosen(guess, rivals)
