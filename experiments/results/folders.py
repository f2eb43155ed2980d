"""Output folders: others' files are safe, one command writes at a time, and files change as one."""

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_CLAIM_LOCK = ".svmtune.lock"
_SWAP_LOCK = ".svmtune-swap.lock"
_STAGING = ".svmtune-partial"


def check_folder(
    out: str | os.PathLike[str],
    is_ours: Callable[[Path], bool],
    writes: Collection[str] | None = None,
) -> Path:
    """Refuse a place that cannot be written, or that holds what the command did not write.

    `is_ours` recognises the command's earlier output. With `writes`, only files of those names
    are in the way.
    """
    folder = Path(out).expanduser()
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise ValueError(f"{nearest} is a file, and --out needs a folder. Choose another --out.")
    names = sorted(path.name for path in folder.glob("[!.]*"))
    others = [name for name in names if writes is None or name in writes]
    if others and not is_ours(folder):
        raise ValueError(
            f"{folder} holds other files ({others[0]}). Give --out a new or empty folder."
        )
    if not os.access(nearest, os.W_OK):
        raise PermissionError(f"{nearest} cannot be written. Choose another --out.")
    return folder


@contextmanager
def claimed(
    out: str | os.PathLike[str],
    is_ours: Callable[[Path], bool],
    writes: Collection[str] | None = None,
) -> Iterator[Path]:
    """The checked folder, locked against other writers. A thread may claim it again inside."""
    folder = check_folder(out, is_ours, writes)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.resolve() / _CLAIM_LOCK, timeout=0, is_singleton=True).acquire()
    except Timeout:
        raise OSError(
            f"Another svmtune process is writing in {folder}. "
            "Wait for it to end, or choose another --out."
        ) from None
    try:
        with lock:
            yield folder
    finally:
        if is_new and {path.name for path in folder.glob("*")} <= {_CLAIM_LOCK, _SWAP_LOCK}:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(folder: Path, obsolete: Iterable[str] = ()) -> Iterator[Path]:
    """An empty folder, whose files all move into `folder` at the end, as `obsolete` ones go.

    After an error or Ctrl-C, `folder` is as it was.
    """
    folder.mkdir(parents=True, exist_ok=True)
    staging = folder / _STAGING
    new, old = staging / "new", staging / "old"
    with FileLock(folder / _SWAP_LOCK):
        shutil.rmtree(staging, ignore_errors=True)  # left by a process that was killed
        new.mkdir(parents=True)
        try:
            yield new
            written = [path.relative_to(new) for path in new.rglob("*") if path.is_file()]
            names = dict.fromkeys([*written, *map(Path, obsolete)])
            leaving = [(folder / name, old / name) for name in names if (folder / name).is_file()]
            _move_all(leaving + [(new / name, folder / name) for name in written])
            for parent in {parent for name in names for parent in name.parents[:-1]}:
                with suppress(OSError):  # it still holds files
                    os.removedirs(folder / parent)
        except OSError as error:
            # The staging folder means nothing to a user.
            if error.filename:
                error.filename = str(error.filename).replace(str(new), str(folder))
            raise
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise
