"""The shared learners on soccer's roles. Kernels run as plain Python, to spare compiling each."""

import numpy as np
import pytest

from marl_ros.compiling.interpreter import interpreted
from marl_ros.coordination.agent import NOBODY, TERMINAL
from marl_ros.coordination.learners import LEARNERS
from marl_ros.scenarios.soccer.sight import ROLE
from marl_ros.tasks.scenario import load_task
from marl_ros.training import loop
from marl_ros.training.trainer import Trainer, runner


@pytest.mark.parametrize("learner", sorted(set(LEARNERS) - {"commands", "independent"}))
def test_it_chooses_the_home_roles_and_learns_from_a_goal(learner):
    trainer = Trainer(load_task("soccer", [f"learner={learner}", "players=2"]))
    watcher = runner(trainer.task, trainer.learner)
    playing = interpreted(loop.Rollout(watcher, trainer.team, trainer.learner.sweeps))
    world, mailboxes = playing.runner.world, watcher.mailboxes
    with np.errstate(over="ignore"):  # as the random streams mean to
        world.begin(0, 0, True)
        for _ in range(3):
            loop.step(playing)
            free = mailboxes.percepts["sight"]["holds"][:2] == 0
            roles = mailboxes.decisions["control"][:2, ROLE]
            assert (roles == mailboxes.decisions["action"][:2])[free].all()
        world.game.bodies.ball[:] = 2.6, 0
        assert loop.step(playing) == TERMINAL
    assert mailboxes.percepts["parents"][:, 0].tolist() == [NOBODY, 0, NOBODY, NOBODY]
    agents = trainer.checkpoint().agents
    for player in ("blue_0", "blue_1"):
        assert max(table.max() for key, table in agents[player].items() if "values" in key) > 0
    assert set(agents["yellow_0"]) == {"steps", "stream"}
