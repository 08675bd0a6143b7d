import numpy as np
import pytest
from PIL import Image

from marl_ros.compiling import bound
from marl_ros.coordination.agent import MIDDLE, NOBODY, TERMINAL
from marl_ros.tasks.scenario import learner_for, load_task
from marl_ros.training import loop
from marl_ros.training.evaluation import evaluate
from marl_ros.training.trainer import runner, train

STAY, RIGHT, UP, LEFT = (0, 0), (1, 0), (0, 1), (-1, 0)


def step(scenario, changes, cells, moves=None):
    """The phase, percepts and cells after these moves from these cells, hunters first."""
    task = load_task(scenario, changes)
    judge = runner(task, learner_for(task))
    bound(loop.begin, judge.world)(0, 0, False)
    judge.world.sensed[:, :2] = cells
    phase = bound(loop.open_step, judge)()
    if moves:
        judge.mailboxes.decisions["control"] = moves
        bound(loop.close_step, judge)(phase)
        bound(loop.advance, judge.world)()
        phase = bound(loop.open_step, judge)()
    return phase, judge.mailboxes.percepts, judge.world.sensed[:, :2]


@pytest.mark.parametrize(("scouting", "second"), [(False, [0, 0]), (True, [-7, -8])])
def test_a_hunter_sees_the_nearest_prey_in_its_own_sight_or_a_scouts(scouting, second):
    changes = ["depth=2", "prey=2", f"scouting={scouting}"]
    _, percepts, _ = step("pursuit", changes, [(1, 1), (9, 9), (0, 0), (2, 1)])
    assert percepts["sight"]["prey"].tolist() == [[1, 0], second]


@pytest.mark.parametrize(
    ("credit", "rewards"),
    [("null", [1, -0.1]), ("local", [1, -0.1]), ("team", [0.45, 0.45]), ("difference", [0.55, 0])],
)
def test_who_is_paid_for_a_catch(credit, rewards):
    cells = [(4, 5), (0, 0), (5, 5)]
    phase, percepts, _ = step("pursuit", [f"credit={credit}"], cells, [RIGHT, UP])
    assert phase == TERMINAL
    assert percepts["reward"].tolist() == pytest.approx(rewards)


@pytest.mark.parametrize(
    ("partner", "moves", "rewards"),
    [
        ((1, 0), [RIGHT, STAY], [37.5, 37.5]),
        ((1, 0), [RIGHT, LEFT], [-50, -50]),
        ((2, 0), [RIGHT, LEFT], [-5, -0.5]),
        ((1, 0), [STAY, STAY], [-0.5, -0.5]),
    ],
)
def test_a_capture_takes_one_hunter_stepping_in_and_one_standing_by(partner, moves, rewards):
    phase, percepts, cells = step("capture", [], [(9, 0), partner, (0, 0)], moves)
    assert percepts["reward"].tolist() == rewards
    assert phase == (TERMINAL if rewards[0] > 0 else MIDDLE)
    assert len(np.unique(cells, axis=0)) == (2 if phase == TERMINAL else 3)


@pytest.mark.parametrize(("partner", "parent"), [((7, 0), 0), ((2, 0), 0), ((5, 5), NOBODY)])
def test_hunters_have_an_edge_only_when_near_each_other_or_the_prey(partner, parent):
    _, percepts, _ = step("capture", [], [(9, 0), partner, (0, 0)])
    assert percepts["parents"][1, 0] == parent


@pytest.mark.parametrize("scenario", ["pursuit", "capture"])
def test_default_training_comes_near_the_scripted_hunters(scenario):
    task = load_task(scenario)
    learned, scripted = (evaluate(task, policy, 1000) for policy in (train(task), "baseline"))
    assert learned["capture_rate"] == scripted["capture_rate"] == 1
    assert learned["mean_steps"] < 1.4 * scripted["mean_steps"]


def test_a_hunt_is_filmed_without_pybullet(cli):
    result = cli.result("render", "pursuit", "--policy", "baseline", "--episodes", 1)
    with Image.open(cli.folder / result["gif"]) as recorder:
        assert recorder.n_frames == result["mean_steps"] + 1
