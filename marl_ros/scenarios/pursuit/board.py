"""A picture of a hunt."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from marl_ros.scenarios.pursuit.grid import EVENT, NOTHING
from marl_ros.tasks.task import World

TOP, BOTTOM = 8, 34  # pixels; a film writes its caption at the bottom


@dataclass(frozen=True)
class Board:
    world: World
    size: int
    depth: int = 0  # how far around each hunter to shade

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        image = Image.new("RGB", (width, height), "white")
        draw, cell = ImageDraw.Draw(image), (height - TOP - BOTTOM) / self.size
        left = (width - cell * self.size) / 2

        def box(x: float, y: float, inset: float = 0) -> list[float]:
            corner = np.array([left + x * cell, TOP + (self.size - 1 - y) * cell])
            return [*(corner + inset * cell), *(corner + (1 - inset) * cell)]

        hunters, prey = np.split(self.world.sensed, [len(self.world.order)])
        for x, y in np.ndindex(self.size, self.size):
            seen = np.abs(hunters[:, :EVENT] - (x, y)).max(axis=1).min() <= self.depth
            draw.rectangle(box(x, y), "#dcebff" if seen else "#f4f4f4", "#c8c8c8")
        for x, y, event in hunters:
            draw.rectangle(box(x, y, 0.12), "#2563c9" if event == NOTHING else "#222222")
        for x, y, _ in prey:
            draw.ellipse(box(x, y, 0.22), "#e8492f")
        return np.asarray(image)

    def caption(self) -> str:
        return "caught" if self.world.outcome["caught"][0] else "hunting"
