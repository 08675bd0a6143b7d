"""Where the package's own files are, and how it writes the user's."""

import atexit
import fcntl
import itertools
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from marl_ros.errors import InputError

_claimed: set[Path] = set()
_until_exit = ExitStack()
atexit.register(_until_exit.close)


def shipped(*parts: str) -> Path:
    """A file of `config/`, `launch/` or `urdf/`, in the checkout or the install prefix."""
    package = Path(__file__).resolve().parent
    homes = [package.parent, *(prefix / "share" / "marl_ros" for prefix in package.parents)]
    return next(home for home in homes if (home / "package.xml").exists()).joinpath(*parts)


def cache_directory() -> Path:
    """Holds compiled code and default policies, all of which can be made again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "marl_ros"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file whole or not at all: a crash or a full disk leaves the old one as it was.

    A symbolic link stays, and the file that it names is replaced.
    """
    check_writable(path)
    target = _followed(path)
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from error


def check_writable(path: Path) -> None:
    """Refuse a place to save results before the work, not after it."""
    target = _followed(path)
    try:
        if os.path.lexists(target) and not target.is_file():
            kind = "a folder" if target.is_dir() else "not an ordinary file"
            raise InputError(f"{path}: cannot write it: it is {kind}")
        if target.exists() and not target.stat().st_mode & stat.S_IWUSR:
            raise InputError(f"{path}: cannot write it: it is read-only; save to another file")
        tempfile.TemporaryFile(dir=next(up for up in target.parents if up.exists())).close()
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from error


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | str] = ()) -> None:
    """Refuse outputs that would replace an input, a checkpoint, or each other."""
    taken = {_followed(Path(path)): "an input" for path in inputs if os.path.isfile(path)}
    for path in filter(None, outputs):
        check_writable(path)
        target = _followed(path)
        if clash := taken.get(target, "a checkpoint" if target.suffix == ".marl" else None):
            raise InputError(f"{path}: cannot write it: it names {clash}; choose another name")
        taken[target] = "another output"


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for, and keep out, other processes that lock the same path, which need not exist.

    Where no lock can be written nothing else can be, so there is nobody to keep out.
    """
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(_holding(_beside(path, "lock"), fcntl.LOCK_EX))
        yield


def claim(path: Path) -> bool:
    """Make this the only process that saves to `path`, until it ends. False if another is."""
    lock = claim_file(path)
    if lock not in _claimed:
        check_writable(path)
        try:
            _until_exit.enter_context(_holding(lock, fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError:
            return False
        except OSError as error:
            raise InputError(f"{path}: cannot write it: {error.strerror}") from error
        _claimed.add(lock)
    return True


def claim_file(path: Path) -> Path:
    """The file whose `flock` is the claim to `path`."""
    return _beside(path, "claim")


def claim_new(path: Path) -> Path:
    """Claim `path`, or the first of `name-2.ext`, `name-3.ext`, … that nobody has used."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    free = (name for name in itertools.chain([path], numbered) if not os.path.lexists(name))
    return next(name for name in free if claim(name) and not name.exists())


@contextmanager
def _holding(lock: Path, operation: int) -> Iterator[None]:
    lock.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with lock.open("w") as stream:
            fcntl.flock(stream, operation)
            if os.fstat(stream.fileno()).st_nlink:  # or its last holder has just removed it
                try:
                    yield
                finally:
                    lock.unlink(missing_ok=True)
                return


def _beside(path: Path, suffix: str) -> Path:
    target = _followed(path)
    return target.with_name(f".{target.name}.{suffix}")


def _followed(path: Path) -> Path:
    return Path(os.path.realpath(path))
