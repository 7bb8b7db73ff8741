"""A study's report: its tables and figures in one page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from robust_qa.analysis.pages.render import render
from robust_qa.analysis.verdicts import spread_in_words
from robust_qa.flat_settings import by_key
from robust_qa.locations import EXAMPLES, SAMPLE
from robust_qa.studies.findings.fields import side_by_side
from robust_qa.studies.findings.scoring import is_course_data
from robust_qa.studies.findings.typeset import plain, typeset
from robust_qa.studies.findings.work import LIBRARIES, shared_recipe, work_table
from robust_qa.studies.study import Study
from robust_qa.task.examples import Example, Status

TEMPLATE = "study.html"  # named here, so that a change to it reaches the receipts


def report_page(
    study: Study,
    examples: Sequence[Example],
    runs: pd.DataFrame,
    variants: dict[str, Any],
    titles: dict[str, str],
    **findings: Any,
) -> str:
    labelled = [example for example in examples if example.status != Status.UNLABELLED]
    quoted = {
        name: {caption: pd.DataFrame(rows[1:], columns=rows[0]) for caption, rows in part.items()}
        for name, part in study.published_clusters.items()
    }
    trained = runs.dropna(subset="device")
    libraries = {
        name: sorted({"(not recorded)" if pd.isna(own) else str(own) for own in trained[name]})
        for name in LIBRARIES
    }
    return render(
        Path(__file__).with_name(TEMPLATE),
        title=plain(study.title or study.name),
        study=study,
        titles=titles,
        on_sample=study.corpus.path in (str(SAMPLE.resolve()), str(EXAMPLES.resolve())),
        of_tables=study.corpus.of_tables,
        side_by_side=side_by_side,
        runs=runs,
        of_the_course=is_course_data(example.domain for example in examples),
        scored={"questions": len(labelled), "passages": len({e.context for e in labelled})},
        one_domain=len(study.evaluate) == len({e.domain for e in labelled}) == 1,
        work=work_table(variants, runs, titles),
        shared_recipe=shared_recipe(variants),
        adapts=any(by_key(settings).get("adapt") for settings in variants.values()),
        libraries=libraries,
        quoted=quoted,
        typeset=typeset,
        plain=plain,
        spread_in_words=spread_in_words,
        **findings,
    )
