"""Reading a Nav2 map (YAML and an image), or one of Moving AI's path-finding benchmarks."""

import re
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from pydantic import ConfigDict, Field, field_validator, model_validator

from marl_ros.config import Settings, read_yaml, validate
from marl_ros.errors import InputError
from marl_ros.robots.maps.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid, check_size

BENCHMARK_CELL = 0.6  # m
PASSABLE, IMPASSABLE = ".GS", "@OTW"  # the terrain of a Moving AI map


class MapMetadata(Settings):
    """A Nav2 map's YAML. As there, keys that mean nothing are ignored."""

    model_config = ConfigDict(extra="ignore")

    image: str = Field(min_length=1)
    resolution: float = Field(ge=0.001, le=10)
    origin: tuple[float, float, float]
    negate: bool
    occupied_thresh: float = Field(ge=0, le=1)
    free_thresh: float = Field(ge=0, le=1)
    mode: Literal["trinary", "scale", "raw"] = "trinary"

    @field_validator("mode", mode="before")
    @classmethod
    def _any_case(cls, mode: object) -> str:
        return str(mode).lower()

    @model_validator(mode="after")
    def _ordered(self) -> "MapMetadata":
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh is above occupied_thresh")
        return self


def read_map(path: str | Path, cell: float = BENCHMARK_CELL) -> OccupancyGrid:
    """The map in a file. `cell` is the side in metres of a `.map`'s cells, which it omits."""
    path = Path(path)
    if path.suffix.lower() == ".map":
        return _read_benchmark(path, cell)
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path}: a map is Nav2's .yaml, which names its image, or a .map")
    return _read_nav2(path, _metadata(path))


def map_files(path: str | Path) -> list[Path]:
    """Every file that `read_map` reads."""
    path = Path(path)
    return [path] if path.suffix.lower() == ".map" else [path, _image(path, _metadata(path))]


def _metadata(path: Path) -> MapMetadata:
    return validate(MapMetadata, read_yaml(path), str(path))


def _image(path: Path, metadata: MapMetadata) -> Path:
    return path.parent / Path(metadata.image).expanduser()


def _read_nav2(path: Path, metadata: MapMetadata) -> OccupancyGrid:
    file = _image(path, metadata)
    try:
        with Image.open(file) as image:
            check_size(image.height, image.width, metadata.resolution, str(path))
            if image.mode.startswith("I"):  # 16 bits, which Pillow would clip to 8
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))  # type: ignore[assignment]
            grey, alpha = np.moveaxis(np.asarray(image.convert("RGBA").convert("LA")), 2, 0)
    except InputError:
        raise
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "not a whole PGM, PNG or BMP image"
        raise InputError(f"{path}: image: {file}: {cause}") from error
    cells = _occupancies(metadata)[grey]
    cells[alpha < 255] = UNKNOWN
    x, y, yaw = metadata.origin
    return OccupancyGrid(cells[::-1].copy(), metadata.resolution, complex(x, y), yaw, str(path))


def _occupancies(metadata: MapMetadata) -> np.ndarray:
    """The occupancy of each level of grey."""
    grey, low, high = np.arange(256), metadata.free_thresh, metadata.occupied_thresh
    if metadata.mode == "raw":
        return np.where(grey <= OCCUPIED, grey, UNKNOWN).astype(np.int8)
    darkness = grey / 255 if metadata.negate else 1 - grey / 255
    scaled = np.rint(np.interp(darkness, (low, high), (FREE, OCCUPIED)))
    between = scaled if metadata.mode == "scale" else UNKNOWN
    return np.select([darkness >= high, darkness <= low], [OCCUPIED, FREE], between).astype(np.int8)


def _read_benchmark(path: Path, cell: float) -> OccupancyGrid:
    try:
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    header = re.match(r"\s*type\s+\S+\s+height\s+(\d+)\s+width\s+(\d+)\s+map\s", text)
    if not header:
        raise InputError(f"{path}: expected the lines 'type octile', 'height H', 'width W', 'map'")
    height, width = int(header[1]), int(header[2])
    check_size(height, width, cell, str(path))
    rows = text[header.end() :].split()
    if len(rows) != height:
        raise InputError(f"{path}: its height is {height}, but it has {len(rows)} rows")
    for number, row in enumerate(rows, 1):
        if strange := set(row) - set(PASSABLE + IMPASSABLE):
            raise InputError(f"{path}: row {number}: {min(strange)!r} is no terrain; use . or @")
        if len(row) != width:
            raise InputError(f"{path}: its width is {width}, but row {number} has {len(row)} cells")
    free = np.isin([list(row) for row in reversed(rows)], list(PASSABLE)).reshape(height, width)
    return OccupancyGrid.from_free(free, cell, str(path))
