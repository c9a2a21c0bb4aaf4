"""Output files: checked before the long work, and then replaced whole or not at all."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path

from lpgame.model.errors import LpgameError


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of the `inputs`. Nothing on disk is changed."""
    if not path.parent.is_dir():
        raise LpgameError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    if path.is_dir():
        raise LpgameError(f"Cannot write {path}: it is a folder. Give a file name.")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise LpgameError(f"Cannot write {path}: it is one of the inputs. Choose another name.")
    probe = _draft_of(path)
    try:
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise LpgameError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    if path.exists() and not os.access(path, os.W_OK):
        raise LpgameError(f"Cannot write {path}: it is read-only. Choose another name.")


def write_whole(path: Path, text: str) -> None:
    """Write `text` as UTF-8 to a draft, and rename that to `path`, so that a failure leaves any earlier file whole."""
    check_writable(path)
    draft = _draft_of(path)
    try:
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(path)
    except OSError as error:
        raise LpgameError(f"Cannot write {path}: {error.strerror}. Any earlier file is unchanged.") from None
    finally:
        draft.unlink(missing_ok=True)


def _draft_of(path: Path) -> Path:
    """An unused name in the same folder, since a rename is atomic only within one file system."""
    return path.with_name(f".lpgame-{uuid.uuid4().hex}.tmp")
