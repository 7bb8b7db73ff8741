"""What a run of a study would do."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from robust_qa.hub import locate_model, read_architecture
from robust_qa.model.speed import START_SECONDS, Speed, duration, measure_speed
from robust_qa.progress import without_warnings
from robust_qa.studies.execution.config import active_loader
from robust_qa.studies.execution.estimate import Cost, Estimator, adapting_seconds, field_seconds
from robust_qa.studies.execution.preflight import check_models, check_upstream
from robust_qa.studies.execution.receipts import Receipts, trains
from robust_qa.studies.execution.runner import receipts_folder
from robust_qa.studies.execution.session import StudySession, chosen_part, one_sentence, whole_study
from robust_qa.studies.execution.sharing import twins
from robust_qa.studies.execution.workers import threads_per_run, visible_gpus
from robust_qa.studies.grid import Grid

_SMALL_NODE_SECONDS = 0.5


@dataclass(frozen=True)
class Step:
    name: str
    reason: str | None  # None if it would be reused
    cost: Cost | None  # None if it is reused, or cannot be known yet


@dataclass(frozen=True)
class Plan:
    study: str
    runs: list[Step]
    other_nodes: list[Step]
    machine: str
    at_once: int


def make_plan(options: Mapping[str, Any]) -> Plan:
    """`options` are those of `kedro run`."""
    session = StudySession.create(
        env=options["env"], conf_source=options["conf_source"], runtime_params=options["params"]
    )
    with one_sentence():
        context = session.load_context()
        active_loader().fetch_models()
        grid, execution = active_loader().grid, active_loader().execution
        catalog = context.catalog
        check_models(grid)
        part = chosen_part(
            [options["pipeline"]] if options["pipeline"] else options["pipelines"], options
        )
        if grid.study.corpus.path and not grid.study.adapt:
            catalog.load("corpus")  # a wrong folder is refused, as a run would refuse it
        folder = receipts_folder(context.project_path, grid)
        receipts = Receipts(folder, catalog, execution.keep_results)
        check_upstream(part, whole_study(), receipts)
        reasons = receipts.forecast(part)

        speed, at_once = measure_speed(threads_per_run(execution)), max(execution.workers, 1)
        if speed.device != "cpu":  # workers on one GPU share its speed
            at_once = min(at_once, max(len(visible_gpus()), 1))
        cost_of = _costs(grid, catalog, speed) if any(reasons.values()) else None
        order = {run.name: index for index, run in enumerate(grid.runs)}
        nodes = [node for node in part.nodes if node.namespace in order or trains(node)]
        nodes.sort(key=lambda node: order.get(node.namespace or "", 0))
        repeats, runs = twins((node for node in nodes if trains(node)), receipts), []
        for node in nodes:
            name, reason = node.namespace or node.name, reasons.pop(node.name)
            if reason and node.name in repeats:
                runs.append(Step(f"{name}, a copy of {repeats[node.name].namespace}", None, None))
            else:
                runs.append(Step(name, reason, cost_of(name) if cost_of and reason else None))
    others = [Step(n, why, Cost(_SMALL_NODE_SECONDS if why else 0)) for n, why in reasons.items()]
    return Plan(grid.study.name, runs, others, speed.device, at_once)


def _costs(grid: Grid, catalog: Any, speed: Speed) -> Callable[[str], Cost] | None:
    """The cost of a run by its name, unless knowing that needs a download."""
    if not grid.study.adapt and not catalog.exists("corpus"):
        return None
    (node,) = whole_study().only_nodes_with_outputs("examples").nodes
    with without_warnings():
        examples = node.run({name: catalog.load(name) for name in node.inputs})["examples"]
    if grid.study.adapt:
        size = 4 * read_architecture(locate_model(grid.study.defaults.start)).parameters
        if grid.study.documents:
            seconds = field_seconds(len(examples), 0, grid.study.adaptation, speed)
        else:
            seconds = adapting_seconds(examples, grid.study.adaptation, speed)
        return lambda _: Cost(seconds, size, len(examples))
    estimator, runs = Estimator(grid, examples, speed), {run.name: run for run in grid.runs}
    return lambda name: estimator.cost(runs[name])


def describe_plan(plan: Plan) -> str:
    width = max((len(step.name) for step in plan.runs if step.reason), default=0)
    lines = []
    for step in plan.runs:
        time = duration(step.cost.seconds) if step.cost else "?"
        count = f"{step.cost.questions:,} questions" if step.cost and step.cost.questions else ""
        line = f"train  {step.name:{width}}  {time:>7}  {count:>17}  {step.reason}"
        lines.append(line if step.reason else f"reuse  {step.name}")
    training = [step for step in plan.runs if step.reason]
    others = [step for step in plan.other_nodes if step.reason]
    lines.append(
        f"\nThe study {plan.study}: {len(training)} runs to train and "
        f"{len(plan.runs) - len(training)} to reuse; {len(others)} of "
        f"{len(plan.other_nodes)} data and reporting nodes to run."
    )
    costs = [step.cost for step in training if step.cost]
    if len(costs) < len(training):
        lines.append("Time and disk depend on the data, which the first run will download.")
    elif training or others:
        times = [cost.seconds for cost in costs]
        seconds = max([sum(times) / plan.at_once, *times])
        seconds += START_SECONDS + sum(step.cost.seconds for step in others if step.cost)
        disk, free = sum(cost.disk for cost in costs), shutil.disk_usage(Path.cwd()).free
        lines.append(
            f"About {duration(seconds)} on this machine's {plan.machine}, and "
            f"{tqdm.format_sizeof(disk, 'B')} for the runs ({tqdm.format_sizeof(free, 'B')} free)."
        )
    return "\n".join(lines)
