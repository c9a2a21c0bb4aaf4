import subprocess
import sys

import pytest

from support import loans

HOSTILE_NAME = '</title><script>alert("x")</script> $x^$ [red]\x1b[31m../../up'
HOSTILE_LEVELS = {"Rent": '<img src="http://127.0.0.1:9/x" onerror=alert(1)>', "Own": r"$\frac$ [/bold] \x07 中文"}


@pytest.fixture
def lpgame(tmp_path):
    def run(*arguments, fails=False):
        done = subprocess.run(
            [sys.executable, "-m", "lpgame", *map(str, arguments)], cwd=tmp_path, capture_output=True, encoding="utf-8"
        )
        assert (done.returncode != 0, "Traceback" in done.stderr) == (fails, False), done.stderr
        return done.stderr if fails else done.stdout

    return run


@pytest.fixture
def files(tmp_path):
    """The arguments for a small table whose names and labels try to be markup."""
    table = loans(300)[0].replace({"home": HOSTILE_LEVELS}).rename(columns={"home": HOSTILE_NAME})
    table.to_csv(tmp_path / "loans.csv", index=False)
    quoted = HOSTILE_NAME.replace('"', '\\"').replace("\x1b", "\\u001b")
    (tmp_path / "loans.toml").write_text(
        'label = "status"\nbad = ["Charged Off"]\nprofit = 1000\nbad_share = 0.5\nbins = 3\n'
        f'[attributes]\nusage = {{ fixed = true }}\n"{quoted}" = {{ flat = 60 }}\n'
    )
    return "loans.csv", "--scenario", "loans.toml"
