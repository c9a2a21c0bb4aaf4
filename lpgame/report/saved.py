"""Reads an audit back from the JSON of `lpgame audit --json`."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lpgame.model.errors import LpgameError

FORMAT_VERSION = 1


def read_audit(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read the data of an audit that was saved as JSON.

    Parameters
    ----------
    path : str or path
        A file with the output of `lpgame audit --json`, or with `audit_data` as JSON.

    Returns
    -------
    dict
        What `audit_data` gave. `audit_text` and `write_report` take it in place of the audit.

    Raises
    ------
    LpgameError
        If the file cannot be read, is no saved audit, or is of a later format version.

    Examples
    --------
    >>> import json, pathlib
    >>> import lpgame as lg
    >>> from lpgame.datasets import LOANS
    >>> scenario = lg.Scenario(label="Class", bad="bad", profit=9000, attributes={"term": {"flat": 300}})
    >>> data = lg.audit_data(lg.audit(LOANS, scenario, folds=0))
    >>> _ = pathlib.Path("audit.json").write_text(json.dumps(data))
    >>> lg.read_audit("audit.json") == data
    True
    """
    try:
        data = json.loads(Path(path).read_bytes())  # given bytes, it also reads the UTF-16 of a PowerShell redirect
    except OSError as error:
        raise LpgameError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise LpgameError(f"{path} is damaged, or is no JSON: {error}.") from None
    if not isinstance(data, dict) or "format_version" not in data or "equilibrium" not in data:
        raise LpgameError(f"{path} is no saved audit with a format version. Make one with lpgame audit --json.")
    if data["format_version"] != FORMAT_VERSION:
        raise LpgameError(
            f"{path} has the format version {data['format_version']!r}, but this lpgame reads version "
            f"{FORMAT_VERSION}. Upgrade lpgame."
        )
    return data


@contextmanager
def naming_damage(*paths: Path) -> Iterator[None]:
    """While saved audits are shown, turn a missing or mistyped part into a message."""
    files = " or ".join(map(str, paths))
    try:
        yield
    except LpgameError:
        raise
    except KeyError as error:
        raise LpgameError(f"{files} is damaged: it lacks the key {error}.") from None
    except (TypeError, ValueError, AttributeError, IndexError) as error:
        raise LpgameError(f"{files} is damaged: {error}.") from None
