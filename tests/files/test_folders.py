import pytest

from robust_qa.files.folders import replacing_folder


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.glob("*/*")}


def test_a_failed_save_leaves_the_old_model_whole(tmp_path):
    with replacing_folder(tmp_path / "model") as draft:
        (draft / "weights").write_text("old")
    with pytest.raises(OSError, match="full"), replacing_folder(tmp_path / "model") as draft:
        (draft / "weights").write_text("half")
        raise OSError("the disk is full")
    assert contents(tmp_path) == {"model/weights": "old"}


@pytest.mark.parametrize("left", [[".model.old"], [".model.old", "model"]])
def test_a_kill_between_the_renames_loses_none_of_the_users_files(tmp_path, left):
    for name in left:
        (tmp_path / name).mkdir()
        (tmp_path / name / "weights").write_text("old")
    (tmp_path / ".model.old/LICENSE").write_text("mine")
    with replacing_folder(tmp_path / "model") as draft:
        (draft / "weights").write_text("new")
    assert contents(tmp_path) == {"model/weights": "new", "model/LICENSE": "mine"}
