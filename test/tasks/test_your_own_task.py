"""The manual's tasks, learner and outside agent, and `marl-ros new`, from packages of their own."""

import os
import sys

import manual
import pytest
from PIL import Image

from marl_ros import evaluate, load_task, train


@pytest.fixture
def guide(cli, monkeypatch):
    manual.save_files("your-own-task", cli.folder)
    (cli.folder / "my_hunt" / "__init__.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(cli.folder), prepend=os.pathsep)
    return cli


def test_the_guide_works_as_written(guide, domain):
    _, *commands, with_outsider = manual.commands("your-own-task")
    checked, at_random, training, trained, as_nodes = (guide.result(*words) for words in commands)
    assert checked["passed"]
    assert trained["mean_steps"] < at_random["mean_steps"] / 4
    assert training["mean_steps"] == trained["mean_steps"]  # greedy, and on the same episodes
    assert as_nodes["episodes"] == 3
    assert as_nodes["mean_steps"] < at_random["mean_steps"] / 2

    team = guide.start(*with_outsider)
    guide.wait_for(team, "waiting for hunter_1")
    outsider = guide.start(program=(sys.executable, "outsider.py"))
    assert "episodes    3" in team.communicate()[0]
    assert (team.returncode, outsider.wait()) == (0, 0)


def test_python_runs_what_cannot_be_compiled(guide):
    world = guide.folder / "my_hunt" / "world.py"
    last = "self.outcome[0].steps = -1"
    talk = 'print(f"{np.linalg.norm(self.sensed, axis=1).shape}")'
    world.write_text(world.read_text().replace(last, f"{talk}; {last}"))
    training = guide.start("train", "hunt.yaml", "--episodes", 1, "--python", "--set", "size=3")
    assert training.communicate()[0].startswith("(3,)\n")
    assert training.returncode == 0


def test_a_new_package_passes_its_check_trains_and_renders(cli, monkeypatch):
    scenario = cli.result("new", "my_task")["scenario"]
    assert "exists already" in cli.refusal("new", "my_task")
    assert "PYTHONPATH" in cli.refusal("train", scenario)
    monkeypatch.setenv("PYTHONPATH", str(cli.folder / "my_task"), prepend=os.pathsep)
    assert cli.result("check", scenario)["passed"]
    assert cli.result("train", scenario)["success_rate"] > 0.9
    film = cli.result("render", "my_task.marl", "--episodes", 1)
    assert film["success_rate"] == 1
    assert Image.open(cli.folder / film["gif"]).n_frames > 5


def test_the_manuals_hysteretic_learner_climbs_where_independent_ones_do_not(tmp_path, monkeypatch):
    manual.save_files("learners", tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def payoffs(learner):
        task = load_task("matrix", [f"learner={learner}"])
        return [evaluate(task, train(task, seed=seed), 1)[task.headline] for seed in range(10)]

    assert sum(payoffs("hysteretic:Hysteretic")) > sum(payoffs("independent")) + 20
