import pytest
from tiny import FEW

from robust_qa.errors import UserError
from robust_qa.finetuning.budget import Budget
from robust_qa.finetuning.settings import DEFAULT_START, Adaptation
from robust_qa.hub import DEFAULT_MODEL
from robust_qa.model.speed import Speed
from robust_qa.questions.plan import Workload, cheaper_plans

SLOW = Speed("cpu", 1e7, 1e7, 1e9)


def test_a_time_budget_gives_up_folds_and_epochs_before_questions(tiny_folder):
    workload = Workload(FEW * 100, SLOW)
    plans = list(cheaper_plans(Adaptation().starting_from([str(tiny_folder)]), 400))
    whole = workload.seconds(plans[0])

    def fitted(share):
        plan = Budget(share * whole + 20, False, SLOW).first_within(plans, workload.seconds, "")
        return plan.validation.folds, plan.recipe.epochs, plan.validation.most_questions

    assert [fitted(share) for share in (1.1, 0.8, 0.5)] == [
        (3, 2, None),
        (2, 2, None),
        (2, 1, None),
    ]
    assert fitted(0.2)[2] < 400
    with pytest.raises(UserError, match="Raise --minutes"):
        fitted(0.0001)


def test_short_of_time_the_default_start_gives_way_but_not_one_that_the_user_named():
    named = Adaptation().starting_from([DEFAULT_START])
    assert list(cheaper_plans(Adaptation(), 20))[-1].starts == (DEFAULT_MODEL,)
    assert list(cheaper_plans(named, 20))[-1].starts == (DEFAULT_START,)
