"""The shipped tasks keep the contract, and each way to break it is found."""

import sys

import manual
import pytest

import marl_ros
from marl_ros import InputError, Trainer, check_task, load_task
from marl_ros.tasks import conformance
from marl_ros.tasks.scenario import TASKS


@pytest.mark.parametrize("name", TASKS)
def test_each_shipped_task_passes(name):
    assert check_task(load_task(name), steps=1500)["steps"] > 0


@pytest.fixture
def hunt(tmp_path, monkeypatch):
    """Loads the manual's task, with one edit."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in [name for name in sys.modules if name.startswith("my_hunt")]:
            del sys.modules[name]

    def load(old="", new=""):
        forget()
        manual.save_files("your-own-task", tmp_path)
        files = [file for file in tmp_path.glob("my_hunt/*.py") if old in file.read_text()]
        assert files
        for file in files:
            file.write_text(file.read_text().replace(old, new))
        return load_task(str(tmp_path / "hunt.yaml"))

    yield load
    forget()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "context[0] = action",
            "context[1] = action",
            r"body.py:\d+: IndexError.*\n +context\[1\]",
        ),
        ("else -0.1", "else np.nan", "the reward of hunter_0 is nan"),
        ("x * seen", "np.inf", "the sight of hunter_0 is not finite"),
        ("k - 1 if k > 0 else NOBODY", "NOBODY", "1 does not list it among its parents"),
        ("order=np.arange(count)", "order=np.arange(count)[::-1]", "0 is not before it in `order`"),
        ("(2 * self.depth + 1)", "1", "the feature 'prey_x' runs from"),
        ("restart(self.stream, seed, 2 * episode + training)", "pass", "when it is played again"),
        (
            "        outcome.steps += 1",
            "        outcome.steps += 1; below(self.stream, 2)",
            "over ROS",
        ),
        ("        return phase", "        pass", "returns None, which is no phase"),
        ('headline = "mean_steps"', 'headline = "steps"', "lacks the headline"),
        ('float(outcomes["steps"].mean())', "float('nan')", "finite JSON"),
        ("outcome.caught = is", "outcome.cought = is", r"world.py:\d+: AttributeError"),
    ],
)
def test_a_fault_is_found_and_explained(hunt, old, new, said):
    with pytest.raises(InputError, match=said):
        check_task(hunt(old, new), steps=600)


def test_a_users_task_is_checked_when_its_code_has_changed(hunt, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    runs, run = [], conformance._Trial.run
    monkeypatch.setattr(conformance._Trial, "run", lambda *a: runs.append(1) or run(*a))
    for _ in range(2):
        conformance.check_if_changed(hunt())
    assert len(runs) == 1
    with pytest.raises(InputError, match=r"world.py:\d+: IndexError"):
        Trainer(hunt("self.command[k, axis] =", "self.command[k + 1, axis] =")).train(10)


def test_a_subclass_of_a_shipped_task_inherits_its_defaults(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(
        "from marl_ros.scenarios.pursuit.task import Pursuit\nclass Mine(Pursuit): pass"
    )
    (tmp_path / "mine.yaml").write_text("task: mine:Mine")
    monkeypatch.syspath_prepend(tmp_path)
    mine, shipped = load_task(str(tmp_path / "mine.yaml")), load_task("pursuit")
    assert mine.settings.model_copy(update={"task": "pursuit"}) == shipped.settings


def test_every_public_name_can_be_imported():
    pytest.importorskip("rclpy", reason="OutsideAgent needs ROS 2")
    assert all(getattr(marl_ros, name) is not None for name in marl_ros.__all__)
