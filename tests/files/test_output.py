import os
import stat
import subprocess
import sys

import pytest

from robust_qa.errors import UserError
from robust_qa.files.atomic import locked, replacing_file
from robust_qa.files.output import check_output_path, is_output, writing_output


def write(path, text, kind="answers"):
    check_output_path(path, [".csv"], kind=kind)
    with writing_output(path, kind) as draft:
        draft.write_text(text)


@pytest.fixture
def path(tmp_path):
    write(tmp_path / "out.csv", "first")
    return tmp_path / "out.csv"


def test_unchanged_output_is_replaced_even_after_its_folder_has_moved(tmp_path):
    write(tmp_path / "a" / "out.csv", "first")
    path = (tmp_path / "a").rename(tmp_path / "b") / "out.csv"
    write(path, "second")
    assert path.read_text() == "second"
    assert sorted(file.name for file in path.parent.iterdir()) == [".robust-qa-outputs", "out.csv"]


def test_corrected_output_is_no_longer_ours(path):
    assert is_output(path)
    path.write_text("First")
    assert not is_output(path)
    with pytest.raises(UserError, match="changed since"):
        check_output_path(path, [".csv"])


def test_correction_made_during_the_work_is_kept(path):
    with pytest.raises(UserError, match="changed since"), writing_output(path) as draft:
        draft.write_text("second")
        path.write_text("corrected")
    assert path.read_text() == "corrected"


def test_answers_never_replace_labels(tmp_path):
    write(tmp_path / "clean.csv", "labels", kind="labels")
    with pytest.raises(UserError, match="did not write"):
        write(tmp_path / "clean.csv", "answers")


def test_empty_file_may_be_replaced(tmp_path):
    (path := tmp_path / "out.csv").touch()
    write(path, "first")
    assert path.read_text() == "first"


def test_failed_write_leaves_the_old_file_and_no_draft(path):
    before = set(path.parent.iterdir())
    with pytest.raises(TypeError), writing_output(path) as draft:
        draft.write_text("half")
        raise TypeError
    assert set(path.parent.iterdir()) == before
    assert path.read_text() == "first"


@pytest.mark.skipif(os.name != "posix", reason="modes and links are POSIX's")
def test_private_file_behind_a_link_stays_private_and_linked(path):
    path.chmod(0o600)
    (link := path.with_name("link.csv")).symlink_to(path)
    with replacing_file(link) as draft:
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600
        draft.write_text("second")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("second", 0o600)


def test_draft_of_a_killed_command_goes_with_the_next_write(tmp_path):
    path = tmp_path / f"{'long' * 62}.csv"
    script = (
        "import os, pathlib, sys\n"
        "from robust_qa.files.atomic import replacing_file\n"
        "with replacing_file(pathlib.Path(sys.argv[1])) as draft:\n"
        "    draft.write_text('secret')\n"
        "    os._exit(1)\n"
    )
    subprocess.run([sys.executable, "-c", script, path], check=False)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["secret"]
    with replacing_file(path) as draft:
        draft.write_text("whole")
    assert list(tmp_path.iterdir()) == [path]


def test_lock_refuses_a_second_holder_until_it_is_freed(tmp_path):
    lock = tmp_path / "new" / ".lock"
    with locked(lock), pytest.raises(UserError, match="Wait"), locked(lock, "Wait."):
        pass
    with locked(lock, "Wait."):
        assert lock.exists()
