import errno
import os
from pathlib import Path

import pytest

import lpgame as lg
from lpgame.runtime import output


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "report.txt"
    path.write_text("old")
    return path


def test_a_file_is_replaced_by_utf_8_and_no_draft_is_left(earlier):
    output.write_whole(earlier, "größe\n")
    assert [path.read_bytes() for path in earlier.parent.iterdir()] == ["größe\n".encode()]


def test_paths_that_cannot_be_written_are_refused(earlier, tmp_path):
    with pytest.raises(lg.LpgameError, match="does not exist"):
        output.check_writable(tmp_path / "missing" / "report.txt")
    with pytest.raises(lg.LpgameError, match="it is a folder"):
        output.check_writable(tmp_path)
    with pytest.raises(lg.LpgameError, match="one of the inputs"):
        output.check_writable(earlier, inputs=[tmp_path / "missing.csv", earlier])


def test_a_read_only_file_is_kept(earlier, monkeypatch):
    monkeypatch.setattr(output.os, "access", lambda path, mode: False)  # no mode would stop the root user
    with pytest.raises(lg.LpgameError, match="read-only"):
        output.write_whole(earlier, "new")
    assert earlier.read_text() == "old"


@pytest.mark.parametrize("step", ["touch", "write_text", "replace"])
def test_a_failure_at_any_step_leaves_the_earlier_file(earlier, step, monkeypatch):
    def fail(*arguments, **keywords):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, step, fail)
    with pytest.raises(lg.LpgameError, match="No space left"):
        output.write_whole(earlier, "new")
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(earlier, mode):
    earlier.chmod(mode)
    with output.written_whole(earlier) as draft:
        draft.write_text("new")
        assert (draft.stat().st_mode & 0o777, earlier.read_text()) == (0o600, "old")
    assert (earlier.stat().st_mode & 0o777, earlier.read_text()) == (mode, "new")


def test_a_new_file_has_the_usual_mode(earlier, tmp_path):
    output.write_whole(tmp_path / "new.txt", "new")
    assert (tmp_path / "new.txt").stat().st_mode == earlier.stat().st_mode


@pytest.mark.parametrize("name", ["report.txt", "not yet.txt"])
def test_a_link_is_written_through(earlier, tmp_path, name):
    (tmp_path / "link").symlink_to(name)
    output.write_whole(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / name).read_text() == "new"


def test_a_pipe_and_a_circle_of_links_are_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "circle").symlink_to("circle")
    for name in ("pipe", "circle"):
        with pytest.raises(lg.LpgameError, match=f"a {name}"):
            output.write_whole(tmp_path / name, "new")


def test_a_refusal_halfway_leaves_the_earlier_file(earlier):
    with pytest.raises(lg.LpgameError, match=r"^row 7$"), output.written_whole(earlier) as draft:
        draft.write_text("half")
        raise lg.LpgameError("row 7")
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["old"]
