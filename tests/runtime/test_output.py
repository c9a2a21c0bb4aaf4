import errno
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
