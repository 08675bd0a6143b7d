"""A GIF of a simulator, made without a display."""

import zlib
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from marl_ros.errors import InputError
from marl_ros.files import check_writable, replacing
from marl_ros.physics.simulator import Simulator

SIZE = (480, 360)
MOST_FRAMES = 150  # by default; a frame takes about 40 ms to render
PAUSE_MS = 600  # at the end of an episode


def check_gif_path(path: Path) -> None:
    if path.suffix.lower() != ".gif":
        raise InputError(f"{path}: a film's name ends in .gif")
    check_writable(path)


class Frame(NamedTuple):
    episode: int
    step: int
    pixels: bytes  # RGB, compressed


class GifRecorder:
    """Keeps the first `most_frames`; or with `whole`, ever fewer steps of all the episodes."""

    def __init__(self, period: float, most_frames: int = MOST_FRAMES, whole: bool = False) -> None:
        self.frames: list[Frame] = []
        self.speed_up = 1  # how many times fewer frames it keeps than the simulator offers
        self._frame_ms, self._most_frames, self._whole = round(1000 * period), most_frames, whole
        self._steps, self._episode = 0, -1
        self._font = ImageFont.load_default(16)

    def shoot(self, simulator: Simulator, episode: int) -> None:
        self._steps = self._steps + 1 if episode == self._episode else 0
        self._episode = episode
        if self._whole and len(self.frames) >= self._most_frames:
            self.speed_up *= 2
            stride = simulator.steps_per_frame * self.speed_up
            self.frames = [frame for frame in self.frames if frame.step % stride == 0]
        is_due = self._steps % (simulator.steps_per_frame * self.speed_up) == 0
        if is_due and len(self.frames) < self._most_frames:
            image = Image.fromarray(simulator.picture(*SIZE))
            caption = f"episode {episode + 1}, step {self._steps}: {simulator.caption()}"
            ImageDraw.Draw(image).text(
                (10, SIZE[1] - 26), caption, "#222", self._font, stroke_width=2, stroke_fill="white"
            )
            self.frames.append(Frame(episode, self._steps, zlib.compress(image.tobytes(), 1)))

    def save(self, path: Path) -> None:
        palette = _image(self.frames[len(self.frames) // 2]).quantize(96)
        images = (
            _image(f).quantize(palette=palette, dither=Image.Dither.NONE) for f in self.frames
        )
        durations = [
            self._frame_ms if frame.episode == following.episode else PAUSE_MS
            for frame, following in pairwise(self.frames)
        ]
        with replacing(path) as stream:
            next(images).save(
                stream,
                "GIF",
                save_all=True,
                append_images=images,
                duration=[*durations, PAUSE_MS],
                loop=0,
            )


def _image(frame: Frame) -> Image.Image:
    return Image.frombytes("RGB", SIZE, zlib.decompress(frame.pixels))
