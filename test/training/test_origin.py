"""No default policy or sweep result outlives what it was made from."""

import csv
import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from marl_ros.files import shipped
from marl_ros.tasks.scenario import TASKS, load_task
from marl_ros.training import checkpoint
from marl_ros.training.evaluation import evaluate
from marl_ros.training.origin import origin

# A user's task, whose payoff comes from a constant in a module with no kernel, and from a file.
TASK = """
from pathlib import Path

import prices
from marl_ros.scenarios.matrix.task import Matrix


class Settings(Matrix.Settings):
    bonus: Path


class Mine(Matrix):
    Settings = Settings
    path_keys = ("bonus",)

    def __init__(self, settings):
        payoff = prices.PRICE + float(settings.bonus.read_text())
        super().__init__(settings.model_copy(update={"payoffs": [[payoff] * 2] * 2}))
"""
SCENARIO = "task: mine:Mine\nbonus: bonus.txt\ntraining_steps: 50\n"


@pytest.fixture
def own(cli, monkeypatch):
    """Run it with --python, since its cache starts empty."""
    files = {"mine.py": TASK, "prices.py": "PRICE = 1", "bonus.txt": "0", "mine.yaml": SCENARIO}
    for name, text in files.items():
        (cli.folder / name).write_text(text)
    monkeypatch.setenv("XDG_CACHE_HOME", str(cli.folder / "cache"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return cli.folder


def trains(cli, program=()):
    """Whether `eval` had to train its default policy."""
    words = "eval", "mine.yaml", "--python", "--episodes", 1
    process = cli.start(*words, program=(*program, sys.executable, "-m", "marl_ros"))
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    return "training the" in errors


def test_a_default_policy_is_trained_again_after_an_edit_or_damage_and_only_then(cli, own):
    assert trains(cli)
    (own / "mine.py").write_text(f"# a comment{TASK}")
    assert not trains(cli)
    (own / "prices.py").write_text("PRICE = 2")
    assert trains(cli)
    for policy in (own / "cache").rglob("*.marl"):
        policy.write_bytes(policy.read_bytes()[:500])
    assert trains(cli)
    assert not list(own.rglob("*.old*"))


def test_a_read_only_cache_is_used_and_what_it_lacks_is_done_without(cli, own, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(own))
    obeys_modes = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    assert trains(cli)
    subprocess.run(["chmod", "-R", "a-w", own / "cache"], check=True)
    assert not trains(cli, obeys_modes)
    (own / "bonus.txt").write_text("5")
    assert trains(cli, obeys_modes)
    assert len(list((own / "cache").rglob("*.marl"))) == 1


def test_a_sweep_resumes_only_what_is_whole_and_still_true(cli, own):
    def sweep(*more):
        result = cli.result("sweep", "mine.yaml", "--python", "--seeds", 1, "--episodes", 1, *more)
        return result["resumed"], result["table"][0]["mean"]

    assert sweep() == (0, 1)
    (own / "bonus.txt").write_text("5")
    assert sweep() == (0, 6)
    for result in own.glob("sweep/runs/*.json"):
        result.write_text("{")
    assert sweep() == (0, 6)
    assert sweep("--keep", "--figure", "svg", "--vary", "learning.trace_decay=0.5") == (0, 6)
    with (own / "sweep" / "runs.csv").open(encoding="utf-8-sig") as stream:
        (run,) = csv.DictReader(stream)
    assert checkpoint.load(own / "sweep" / run["checkpoint"]).header.steps == 50
    assert "trace decay 0.5" in (own / "sweep" / "comparison.svg").read_text()
    assert ElementTree.parse(own / "sweep" / "comparison.svg").getroot().tag.endswith("svg")


def test_an_edited_effort_changes_the_origin(tmp_path):
    urdf = shutil.copy(shipped("urdf", "arm.urdf.xacro"), tmp_path)
    before = origin(load_task("arm", [f"urdf={urdf}"]), "pybullet")
    with open(urdf, "r+") as stream:
        text = stream.read().replace('effort="', 'effort="1')
        stream.seek(0)
        stream.write(text)
    assert origin(load_task("arm", [f"urdf={urdf}"]), "pybullet") != before


def test_the_origin_is_the_same_whatever_else_a_process_has_done():
    script = (
        "from marl_ros.tasks.scenario import TASKS, load_task\n"
        "from marl_ros.training.origin import origin\n"
        "print(*reversed([origin(load_task(name)) for name in reversed(TASKS)]))"
    )
    fresh = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    evaluate(load_task("pursuit"), "random", 1)
    assert [origin(load_task(name)) for name in TASKS] == fresh
