"""Checkpoints that version 0.1.0 wrote open whole, and play and resume as they did under it."""

import json
import lzma
from pathlib import Path

import numpy as np
import pytest

from marl_ros.training.evaluation import evaluate
from marl_ros.training.runs import open_scenario
from marl_ros.training.trainer import Trainer

FOLDER = Path(__file__).parent / "format_1"
RECORDED = json.loads((FOLDER / "recorded.json").read_text())


@pytest.fixture(params=RECORDED)
def path(request, tmp_path):
    unpacked = tmp_path / f"{request.param}.marl"
    unpacked.write_bytes(lzma.decompress((FOLDER / f"{unpacked.name}.xz").read_bytes()))
    return unpacked


def arrays_of(checkpoint):
    return {
        f"{agent}/{key}": array
        for agent, arrays in checkpoint.agents.items()
        for key, array in arrays.items()
    }


def test_every_array_and_the_history_reach_the_trainer(path):
    task, saved = open_scenario(str(path))
    restored = Trainer(task, start=saved).checkpoint()
    with np.load(path) as archive:
        header = json.loads(bytes(archive["marl_ros"]))
        for name in header["arrays"]:
            np.testing.assert_array_equal(arrays_of(restored)[name], archive[name], name)
    for key in ("seed", "episodes", "steps", "planned_steps", "history"):
        assert getattr(restored.header, key) == header[key]


@pytest.mark.parametrize(
    ("path", "changes"),
    [("arm", []), ("formation", ["robots=3"]), ("soccer", ["players=2"])],
    indirect=["path"],
)
def test_it_is_a_policy_for_todays_shipped_scenario(path, changes):
    task, saved = open_scenario(path.stem, changes, path)
    restored = arrays_of(Trainer(task, start=saved).checkpoint())
    for name, array in arrays_of(saved).items():
        np.testing.assert_array_equal(restored[name], array, name)


def test_it_plays_as_it_did(path):
    task, saved = open_scenario(str(path))
    for backend, then in RECORDED[path.stem]["played"].items():
        now = evaluate(task, saved, then["episodes"], seed=11, backend=backend)
        for key, figure in then.items():
            assert now[key] == (figure and pytest.approx(figure, rel=1e-3)), (backend, key)


def test_it_resumes_as_it_did(path):
    task, saved = open_scenario(str(path))
    trainer, then = Trainer(task, start=saved), RECORDED[path.stem]["resumed"]
    trainer.train(episodes=3)
    before, after = arrays_of(saved), arrays_of(trainer.checkpoint())
    change = {name: np.abs(after[name].astype(float) - before[name]).sum() for name in before}
    assert trainer.header.steps == then["steps"]
    assert change == pytest.approx(then["change"], rel=1e-3)
