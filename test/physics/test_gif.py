"""Films that are too long for their frames."""

import numpy as np
from PIL import Image

from marl_ros.physics.gif import GifRecorder


class Blank:
    steps_per_frame = 1

    def picture(self, width, height):
        return np.full((height, width, 3), 255, np.uint8)

    def caption(self):
        return ""


def test_a_long_film_is_sped_up_and_shows_every_episode(tmp_path):
    recorder = GifRecorder(0.1, most_frames=20, whole=True)
    for episode in range(6):
        for _ in range(10):
            recorder.shoot(Blank(), episode)
    assert [frame[:2] for frame in recorder.frames] == [(e, s) for e in range(6) for s in (0, 4, 8)]
    assert recorder.speed_up == 4
    recorder.save(tmp_path / "film.gif")
    assert Image.open(tmp_path / "film.gif").n_frames == 18
