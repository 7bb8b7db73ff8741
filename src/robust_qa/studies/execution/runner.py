"""The runner: reuse what has a valid receipt, run the rest here or on Dask workers."""

import logging
import shutil
import time
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node
from kedro.runner import AbstractRunner
from kedro.runner.task import Task

from robust_qa.errors import DivergedError, UserError
from robust_qa.files.atomic import locked
from robust_qa.files.store.code import code_digest
from robust_qa.files.store.digests import digest
from robust_qa.studies.execution.preflight import check_models, check_upstream
from robust_qa.studies.execution.project import open_project
from robust_qa.studies.execution.receipts import Receipts, has_receipt, trains
from robust_qa.studies.execution.sharing import SharedRuns, twins
from robust_qa.studies.execution.workers import cores_of_this_worker, dask_executor
from robust_qa.studies.grid import Grid
from robust_qa.studies.study import Execution
from robust_qa.task.examples import name_some

log = logging.getLogger(__name__)


def receipts_folder(project: Path, grid: Grid) -> Path:
    return project / "data" / "09_receipts" / grid.study.name


def run_task(task: Task, execution: Execution, snapshots: Path) -> float:
    """Returns the seconds taken."""
    began = time.perf_counter()
    with ExitStack() as stack:
        if trains(task.node):
            import torch

            from robust_qa.model.memory import keep_freed_memory
            from robust_qa.model.training.snapshots import snapshots_in

            keep_freed_memory()
            if threads := execution.threads or (execution.scheduler and cores_of_this_worker()):
                torch.set_num_threads(int(threads))
            stack.enter_context(snapshots_in(snapshots, 60 * execution.snapshot_minutes))
        for dataset in map(task.catalog.get, task.node.outputs):
            if styled := getattr(dataset, "styled", None):
                stack.enter_context(styled())
        task.execute()
    return time.perf_counter() - began


def run_on_worker(project: Path, task: Task, execution: Execution, snapshots: Path) -> float:
    """Hooks cannot be sent, so the worker reads the project's settings for itself."""
    open_project(project)
    # With `parallel=True` Kedro would do this itself, but also make its logging configuration
    # contain itself, which breaks the worker's next task.
    task.hook_manager = Task._run_node_synchronization()
    return run_task(task, execution, snapshots)


class StudyRunner(AbstractRunner):
    def __init__(self, project: Path, grid: Grid, execution: Execution, whole: Pipeline) -> None:
        super().__init__()
        self.grid, self.execution, self.whole = grid, execution, whole
        self.project, self.folder = project.resolve(), receipts_folder(project, grid).resolve()
        self.ran: list[str] = []
        self.failed: dict[str, Exception] = {}
        self._executor: Executor | None = None
        self._cleanup = ExitStack()
        self._run_id: str | None = None

    def _is_remote(self, node: Node) -> bool:
        return trains(node) and bool(self.execution.workers or self.execution.scheduler)

    def _get_executor(self, max_workers: int) -> Executor:
        """Started on first use, so that a finished study starts no cluster."""
        if self._executor is None:
            self._executor = self._cleanup.enter_context(dask_executor(self.execution))
        return self._executor

    def _run(
        self,
        pipeline: Pipeline,
        catalog: CatalogProtocol,
        hook_manager: Any = None,
        run_id: str | None = None,
    ) -> None:
        self._run_id = run_id
        for node in self.whole.nodes:
            code_digest(node.func)  # now, in case the code is edited during a long study
        check_models(self.grid)
        busy = (
            f"Another command is running the study {self.grid.study.name}; wait for it, "
            "or give this one its own name with --params name=NAME."
        )
        with locked(self.folder / ".lock", busy), self._cleanup:
            receipts = Receipts(self.folder, catalog, self.execution.keep_results)
            check_upstream(pipeline, self.whole, receipts)
            self._schedule(pipeline, receipts, hook_manager)
        for failure in self.failed.values():
            if not isinstance(failure, DivergedError):
                raise failure
        if self.failed:
            raise UserError(
                f"{name_some(self.failed)} failed and the report is not up to date: "
                f"{next(iter(self.failed.values()))}."
            )
        log.info(
            "%d nodes ran and %d were reused.", len(self.ran), len(pipeline.nodes) - len(self.ran)
        )

    def _schedule(self, pipeline: Pipeline, receipts: Receipts, hooks: Any) -> None:
        """Data nodes go first, so that bad input stops the study before any training.

        A run that diverges, or fails while workers are busy with others, is never marked done,
        which holds back only the nodes that need it.
        """
        order = {run.name: index for index, run in enumerate(self.grid.runs)}
        graph = TopologicalSorter(pipeline.node_dependencies)
        runs = sorted(
            (node for node in pipeline.nodes if node.namespace in order and trains(node)),
            key=lambda node: order[node.namespace or ""],
        )
        repeats = twins(runs, receipts)
        for node in (node for node in runs if node.name in repeats):
            graph.add(node, repeats[node.name])  # to be copied, and not trained beside it
        graph.prepare()
        shared = SharedRuns(self.project, receipts.catalog)
        ready: list[Node] = []
        running: dict[Future[float], tuple[Node, dict[str, Any]]] = {}
        while (ready := [*ready, *graph.get_ready()]) or running:
            patience = 0 if ready else None
            if ready:
                node = min(
                    ready,
                    key=lambda n: (trains(n), order.get(n.namespace or "", 0), n.name),
                )
                ready.remove(node)
                reason = receipts.reason_to_run(node)
                basis = receipts.basis(node) if reason and has_receipt(node) else {}
                if not reason:
                    log.info("reused   %s", node.name)
                    self._forget_snapshots(node)
                    graph.done(node)
                elif basis and node.namespace in order and (origin := shared.take(node, basis)):
                    log.info("copied   %s from the same run in %s", node.name, origin)
                    receipts.write(node, basis)
                    self._forget_snapshots(node)
                    graph.done(node)
                else:
                    verb = "queued" if self._is_remote(node) else "running"
                    log.info("%-8s %s: %s", verb, node.name, reason)
                    running[self._start(node, basis, receipts.catalog, hooks)] = node, basis
            for future in wait(running, patience, FIRST_COMPLETED).done:
                node, basis = running.pop(future)
                try:
                    seconds = future.result()
                except Exception as error:
                    if not running and not isinstance(error, DivergedError):
                        raise
                    if isinstance(error, DivergedError):
                        self._forget_snapshots(node)
                    self.failed[node.namespace or node.name] = error
                    log.error("failed   %s: %s", node.name, error)
                    continue
                if basis:
                    receipts.write(node, basis)
                    self._forget_snapshots(node)
                self.ran.append(node.name)
                if trains(node) and node.namespace in order:
                    shared.offer(node, basis)
                if trains(node):
                    log.info("finished %s in %.0f s", node.name, seconds)
                graph.done(node)

    def _snapshots(self, node: Node) -> Path:
        return self.folder / f"{node.name}.unfinished"

    def _forget_snapshots(self, node: Node) -> None:
        shutil.rmtree(self._snapshots(node), ignore_errors=True)

    def _start(
        self, node: Node, basis: dict[str, Any], catalog: CatalogProtocol, hooks: Any
    ) -> "Future[float]":
        snapshots = self._snapshots(node) / digest(basis)
        if basis and not snapshots.exists():
            self._forget_snapshots(node)  # of other settings, inputs or code
        if self._is_remote(node):
            task = Task(node, catalog, False, run_id=self._run_id)
            submit = self._get_executor(0).submit
            return submit(run_on_worker, self.project, task, self.execution, snapshots)
        task = Task(node, catalog, False, hooks, self._run_id)
        future: Future[float] = Future()
        try:
            future.set_result(run_task(task, self.execution, snapshots))
        except Exception as error:
            future.set_exception(error)
        return future
