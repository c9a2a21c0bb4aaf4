"""Output files: checked before the long work, and then replaced whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lpgame.model.errors import LpgameError


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of the `inputs`. Nothing on disk is changed."""
    target = _target_of(path)
    if not target.parent.is_dir():
        raise LpgameError(f"Cannot write {path}: the folder {target.parent} does not exist. Create it first.")
    if path.is_dir():
        raise LpgameError(f"Cannot write {path}: it is a folder. Give a file name.")
    if target.is_symlink():
        raise LpgameError(f"Cannot write {path}: its links run in a circle. Choose another name.")
    if path.exists() and not path.is_file():
        raise LpgameError(f"Cannot write {path}: it is a device or a pipe. Give a file name.")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise LpgameError(f"Cannot write {path}: it is one of the inputs. Choose another name.")
    probe = _draft_of(target)
    try:
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise LpgameError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    if path.exists() and not os.access(path, os.W_OK):
        raise LpgameError(f"Cannot write {path}: it is read-only. Choose another name.")


def write_whole(path: Path, text: str) -> None:
    """Write `text` as UTF-8, so that a failure leaves any earlier file whole."""
    with written_whole(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield an empty draft to write, and then rename it to `path`. After any error, an earlier file is unchanged.

    A replaced file keeps its mode, and its owner and group where the system allows. A link is written through.
    An `OSError` inside the block becomes an `LpgameError` that names `path`.
    """
    check_writable(path)
    target = _target_of(path)
    draft = _draft_of(target)
    try:
        draft.touch(mode=0o600 if target.exists() else 0o666)  # a private file's draft is never open to others
        yield draft
        if target.exists():
            _copy_access(target, draft)
        draft.replace(target)
    except OSError as error:
        raise LpgameError(f"Cannot write {path}: {error.strerror or error}. Any earlier file is unchanged.") from None
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(earlier: Path, draft: Path) -> None:
    if hasattr(os, "chown"):  # Windows has none
        status = earlier.stat()
        with suppress(OSError):  # a member may set the group, but only root the owner
            os.chown(draft, -1, status.st_gid)
            os.chown(draft, status.st_uid, -1)
    with suppress(PermissionError):  # some mounted drives have no modes
        shutil.copymode(earlier, draft)


def _target_of(path: Path) -> Path:
    """The file that a link leads to, which need not exist yet."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def _draft_of(path: Path) -> Path:
    """An unused name in the same folder, since a rename is atomic only within one file system."""
    return path.with_name(f".lpgame-{uuid.uuid4().hex}.tmp")
