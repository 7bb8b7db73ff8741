import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from distributed import Client, LocalCluster

from robust_qa.commands.init import project_files
from robust_qa.errors import UserError
from robust_qa.studies.execution.workers import cores_of_this_worker, worker_environments
from robust_qa.studies.study import Execution

HOOK = """
from kedro.framework.hooks import hook_impl

class Noting:
    @hook_impl
    def after_node_run(self, node, catalog):
        if "train" in node.tags:  # neither is an input of this node
            assert catalog.load("params:study").name == "small" and catalog.load("examples")
        with open("nodes.txt", "a") as file:
            print(node.name, file=file)

HOOKS = (Noting(),)
"""


@pytest.fixture
def local_run(project):
    threads = torch.get_num_threads()
    project.run(name="local", execution={"threads": 1})
    torch.set_num_threads(threads)
    return project.logits("local")


def test_two_local_workers_give_the_scores_of_a_local_run(project, local_run):
    on_workers = {"execution": {"workers": 2, "threads": 1}}
    assert len(project.trained(**on_workers)) == 4
    assert project.logits() == local_run
    assert project.scores().equals(project.scores("local"))
    assert project.run(**on_workers) == project.run() == set()


def test_a_run_that_two_variants_share_trains_on_one_worker_only(project, caplog):
    project.configure(seeds=1, variants={"same": {}}, run=["first", "same"])
    planned = subprocess.check_output([sys.executable, "-m", "robust_qa", "plan", "--env", "small"])
    assert b"reuse  same.seed_0, a copy of first.seed_0" in planned
    project.run(execution={"workers": 2})
    assert project.history("same.seed_0") == project.history("first.seed_0")
    assert "copied   same.seed_0.train" in caplog.text


def test_a_run_that_fails_on_a_worker_does_not_cost_the_others_their_work(project):
    broken = shutil.copytree(project.model, project.folder / "broken")
    (broken / "model.safetensors").write_bytes(b"cut short")
    project.configure(variants={"first": {"start": str(broken)}})
    with pytest.raises(UserError, match="broken cannot be used"):
        project.run(execution={"workers": 1})
    assert project.trained(run=["second"]) == set()


def test_the_log_of_a_run_on_workers_is_free_of_dasks_own_chatter_and_hooks_run(project):
    files = project_files("mine")
    files["src/mine/settings.py"] += HOOK
    for name, text in files.items():
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / name).write_text(text)
    command = "run", "--env", "small", "--params", "execution.workers=1,run=first,seeds=1"
    ran = subprocess.run(
        [sys.executable, "-m", "robust_qa", *command], capture_output=True, text=True, check=True
    )
    assert "finished first.seed_0.train" in ran.stderr
    assert ran.stderr.count("tcp://") == 1
    assert {"first.seed_0.train", "first.score"} <= {*Path("nodes.txt").read_text().split()}


def kill_a_busy_worker(client, process_ids):
    for _ in range(3000):
        if busy := [address for address, tasks in client.processing().items() if tasks]:
            os.kill(process_ids[busy[0]], signal.SIGKILL)
            return busy[0]
        time.sleep(0.02)
    return None


def test_a_study_on_a_running_scheduler_finishes_when_a_worker_is_killed(project, local_run):
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    scheduler = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **loopback
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
        ThreadPoolExecutor(1) as killer,
    ):
        killed = killer.submit(kill_a_busy_worker, client, client.run(os.getpid))
        project.run(execution={"scheduler": cluster.scheduler_address, "threads": 1})
        assert killed.result()
        assert killed.result() not in client.scheduler_info()["workers"]
    assert project.logits() == local_run


def test_gpus_are_dealt_to_the_workers_in_turn():
    environments = worker_environments(Execution(workers=3, threads=2), ["4", "7"])
    assert [own["CUDA_VISIBLE_DEVICES"] for own in environments] == ["4", "7", "4"]
    assert {own["OMP_NUM_THREADS"] for own in environments} == {"2"}


def test_workers_that_were_started_elsewhere_share_their_machines_cores(monkeypatch):
    monkeypatch.setattr("dask.system.CPU_COUNT", 12)
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    scheduler = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, protocol="tcp", scheduler_kwargs=scheduler, **options) as cluster,
        Client(cluster) as client,
    ):
        assert client.submit(cores_of_this_worker).result() == 8
