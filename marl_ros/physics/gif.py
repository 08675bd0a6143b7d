"""A GIF of a plant, made without a display."""

from pathlib import Path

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


class GifRecorder:
    def __init__(self, period: float, most_frames: int = MOST_FRAMES) -> None:
        self.frames: list[Image.Image] = []
        self._durations: list[int] = []
        self._frame_ms, self._most_frames = round(1000 * period), most_frames
        self._steps, self._episode = 0, -1
        self._font = ImageFont.load_default(16)

    def shoot(self, simulator: Simulator, episode: int) -> None:
        if episode != self._episode and self.frames:
            self._durations[-1] = PAUSE_MS
        self._steps = self._steps + 1 if episode == self._episode else 0
        self._episode = episode
        if self._steps % simulator.steps_per_frame == 0 and len(self.frames) < self._most_frames:
            frame = Image.fromarray(simulator.picture(*SIZE))
            caption = f"episode {episode + 1}, step {self._steps}: {simulator.caption()}"
            ImageDraw.Draw(frame).text(
                (10, SIZE[1] - 26), caption, "#222", self._font, stroke_width=2, stroke_fill="white"
            )
            self.frames.append(frame)
            self._durations.append(self._frame_ms)

    def save(self, path: Path) -> None:
        palette = self.frames[len(self.frames) // 2].quantize(96)
        first, *rest = (f.quantize(palette=palette, dither=Image.Dither.NONE) for f in self.frames)
        durations = [*self._durations[:-1], PAUSE_MS]
        with replacing(path) as stream:
            first.save(stream, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
