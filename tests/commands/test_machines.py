"""Other locales and consoles, and disks that take nothing."""

import errno
import json
import os
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner
from kedro.io import DatasetError

from robust_qa.__main__ import main

C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
WINDOWS_CONSOLE = {"PYTHONIOENCODING": "cp1252"}


def run(*arguments, env=None, **options):
    command = [sys.executable, "-m", "robust_qa", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | (env or {}), capture_output=True, **options)


@pytest.mark.parametrize("env", [C_LOCALE, WINDOWS_CONSOLE])
def test_any_script_is_printed_and_is_written_as_utf8(tmp_path, env):
    rows = "question,context,answer\nWhere?,Oslo,東京\nWhy?,Oslo,不明"
    (tmp_path / "q.csv").write_bytes(rows.encode())
    ran = run("check", "q.csv", "--out", "c.jsonl", "--no-answer", "不明", env=env, cwd=tmp_path)
    assert b"1 unanswerable, 1 unlocated" in ran.stdout, ran.stderr
    assert "東京".encode() in ran.stdout or rb"\u6771\u4eac" in ran.stdout
    assert "東京".encode() in (tmp_path / "c.jsonl").read_bytes()


def test_answers_are_sound_json_on_a_windows_console(tiny_folder):
    asked = ["--question", "東京 é😀?", "--context", "Oslo"]
    result = CliRunner("cp1252").invoke(main, ["answer", "--model", str(tiny_folder), *asked])
    assert json.loads(result.stdout_bytes)["question"] == "東京 é😀?"


@pytest.mark.skipif(sys.platform != "linux", reason="the size cap is Linux's")
def test_file_that_cannot_grow_ends_in_one_sentence_and_keeps_the_old_one(tmp_path, cases):
    import resource

    run("check", cases / "habits.csv", "--out", out := tmp_path / "clean.jsonl")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    ran = run(
        *("check", cases / "half_labelled.csv", "--out", out),
        env={"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (
        ran.stderr.decode() == f"Error: Cannot write {out}: file too large; choose another place.\n"
    )
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("fault", "sentence"),
    [
        (
            OSError(errno.EROFS, "Read-only", "data"),
            "Cannot use data: read-only file system; change",
        ),
        (
            RuntimeError("I/O error: No space left on device (os error 28)"),
            "no space left on device",
        ),
    ],
)
def test_disk_fault_inside_a_library_ends_in_one_sentence(monkeypatch, fault, sentence):
    @click.command()
    def save():
        raise DatasetError("Failed while saving") from fault

    monkeypatch.setitem(main.commands, "save", save)
    result = CliRunner().invoke(main, ["save"], catch_exceptions=False)
    assert (result.exit_code, result.stderr.count("\n"), sentence in result.stderr) == (1, 1, True)


def test_kedros_command_reports_nothing_from_a_project_that_has_lost_its_hidden_files(tmp_path):
    code = """
from pathlib import Path
from kedro.framework.startup import bootstrap_project
from kedro_telemetry.plugin import _check_for_telemetry_consent
print(_check_for_telemetry_consent(Path.cwd()))
bootstrap_project(Path.cwd())  # as `kedro` does before any command
print(_check_for_telemetry_consent(Path.cwd()))
"""
    CliRunner().invoke(main, ["init", str(tmp_path)])
    (tmp_path / ".telemetry").unlink()
    bare = {k: v for k, v in os.environ.items() if "TELEMETRY" not in k and k != "DO_NOT_TRACK"}
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=bare, capture_output=True)
    assert ran.stdout.split()[-2:] == [b"None", b"False"], ran.stderr
