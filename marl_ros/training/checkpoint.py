"""A checkpoint: one NumPy `.npz` archive with a JSON header and each agent's arrays. No pickle."""

import json
import shutil
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, NonNegativeInt

import marl_ros
from marl_ros.config import validate
from marl_ros.errors import InputError
from marl_ros.files import claim_new, locked, replacing

FORMAT = 1
SUFFIX = ".marl"

StateDict = dict[str, NDArray[Any]]


class Header(BaseModel):
    format: int = FORMAT
    version: str = marl_ros.__version__
    scenario: dict[str, Any]
    signature: dict[str, Any]  # what the tables mean, and on which robot
    seed: NonNegativeInt
    episodes: NonNegativeInt = 0
    steps: NonNegativeInt = 0
    planned_steps: NonNegativeInt = 0  # training ends with the episode that passes this
    history: list[dict[str, float | None]] = []


@dataclass
class Checkpoint:
    header: Header
    agents: dict[str, StateDict]
    source: str = "the policy"  # what errors call it

    def save(self, path: str | Path) -> None:
        arrays: dict[str, Any] = {
            f"{agent}/{key}": array
            for agent, state_dict in self.agents.items()
            for key, array in state_dict.items()
        }
        document = self.header.model_dump(mode="json") | {"arrays": list(arrays)}
        header = np.frombuffer(json.dumps(document).encode(), np.uint8)
        with replacing(Path(path)) as stream:
            np.savez(stream, marl_ros=header, **arrays)

    def includes(self, other: "Checkpoint") -> bool:
        """Whether this has all that the other has learned, and for the same robot."""
        ours, theirs = (
            each.header.model_dump(mode="json", include={"signature", "history"})
            for each in (self, other)
        )
        return ours == theirs and all(
            key in self.agents.get(agent, {}) and np.array_equal(array, self.agents[agent][key])
            for agent, state_dict in other.agents.items()
            for key, array in state_dict.items()
        )


def looks_like_one(path: Path) -> bool:
    """Whether a file starts as a checkpoint does, whole or not."""
    with path.open("rb") as stream:
        start = stream.read(64)
    return start.startswith(b"PK") and b"marl_ros.npy" in start


def load(path: str | Path) -> Checkpoint:
    path = Path(path)
    try:
        if not looks_like_one(path):
            raise InputError(f"{path}: not a marl_ros checkpoint")
        with path.open("rb") as stream:
            archive = np.lib.npyio.NpzFile(stream)
            if archive.zip is None or archive.zip.testzip():
                raise zipfile.BadZipFile
            arrays = dict(archive)
        document = json.loads(bytes(arrays.pop("marl_ros")))
        written_as = document["format"]
        if written_as == FORMAT and document["arrays"] != list(arrays):
            raise zipfile.BadZipFile
    except (InputError, MemoryError):
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except Exception as error:  # a damaged archive fails in many ways
        raise InputError(f"{path}: not a whole checkpoint, but cut short or damaged") from error
    if written_as != FORMAT:
        raise InputError(f"{path}: checkpoint format {written_as} needs a newer marl_ros")
    agents: dict[str, StateDict] = {}
    for name, array in arrays.items():
        agent, _, key = name.rpartition("/")
        agents.setdefault(agent, {})[key] = array
    return Checkpoint(validate(Header, document, str(path)), agents, str(path))


@contextmanager
def updating(path: Path) -> Iterator[Checkpoint]:
    """Change a part of a checkpoint that other nodes are changing too."""
    with locked(path):
        checkpoint = load(path)
        yield checkpoint
        checkpoint.save(path)


def back_up(path: Path, unless_in: Checkpoint) -> None:
    """Copy the checkpoint at `path` to `NAME.old.marl`, unless the next one carries on from it."""
    if not (path.exists() and path.stat().st_size):
        return
    with suppress(InputError):  # what is damaged, or of a later format, is kept as well
        if unless_in.includes(load(path)):
            return
    copy = claim_new(path.with_name(f"{path.stem}.old{SUFFIX}"))
    with path.open("rb") as original, replacing(copy) as stream:
        shutil.copyfileobj(original, stream)
    print(f"the checkpoint that was in {path} is kept as {copy}", file=sys.stderr)
