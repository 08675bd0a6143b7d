"""train, eval, plot, render and graph, as a user runs them."""

import signal
import subprocess
import sys

import numpy as np
from PIL import Image

from marl_ros.training import checkpoint


def test_from_training_to_pictures(cli):
    assert cli.result("train", "arm", "--steps", 200_000)["checkpoint"] == "arm.marl"
    moved = (cli.folder / "arm.marl").rename(cli.folder / "moved.marl")

    result = cli.result("eval", "arm", "--policy", moved, "--episodes", 30)
    assert (result["episodes"], result["backend"]) == (30, "pybullet")
    assert result["success_rate"] > 0.7
    assert cli.result("eval", moved, "--episodes", 30) == result

    assert Image.open(cli.folder / cli.result("plot", moved)["figure"]).size > (1000, 0)
    recorder = Image.open(cli.folder / cli.result("render", moved, "--episodes", 1)["gif"])
    first = np.array(recorder.convert("RGB"))
    recorder.seek(recorder.n_frames - 1)
    assert np.any(first != np.array(recorder.convert("RGB")), axis=2).mean() > 0.005

    edges = cli.result("graph", moved, "--out", "graph.dot")["edges"]
    assert edges[0]["command_topic"] == "/arm/shoulder_pan/to/shoulder_lift/command"
    assert [0 < edge["accepted"] < 1 for edge in edges] == [True] * 4
    assert '"wrist_flex" -> "wrist_roll"' in (cli.folder / "graph.dot").read_text()


def test_no_default_overwrites_and_no_other_file_is_taken_for_a_checkpoint(cli):
    (cli.folder / "arm.marl").write_text("precious")
    assert cli.result("train", "arm", "--steps", 10)["checkpoint"] == "arm-2.marl"
    assert "will not be overwritten" in cli.refusal("train", "arm", "--out", "arm.marl")
    assert "not a marl_ros checkpoint" in cli.refusal("train", "arm", "--resume", "arm.marl")
    assert (cli.folder / "arm.marl").read_text() == "precious"
    assert "cannot write" in cli.refusal("train", "arm", "--out", "arm.marl/inside.marl")


def test_a_checkpoint_brings_the_settings_that_it_was_trained_with(cli):
    cli.result("train", "arm", "--steps", 10, "--learner", "independent")
    cli.result("train", "arm", "--steps", 200, "--resume", "arm.marl")
    header = checkpoint.load(cli.folder / "arm.marl").header
    assert (header.scenario["learner"], header.planned_steps) == ("independent", 210)
    message = cli.refusal("eval", "arm", "--policy", "arm.marl", "--learner", "commands")
    assert "arm.marl does not fit this arm; they differ in learner" in message


def test_ctrl_c_keeps_what_was_learned(cli):
    training = cli.start("train", "arm", "--steps", 10**11)
    cli.wait_for(training, "Ctrl-C keeps")
    training.send_signal(signal.SIGINT)
    assert "Traceback" not in training.communicate()[1]
    assert training.returncode == 130
    kept = checkpoint.load(cli.folder / "arm.marl")
    assert 0 < kept.header.steps < kept.header.planned_steps
    assert kept.agents["elbow_flex"]["values"].any()


def test_a_default_policy_is_trained_once(cli, tmp_path):
    words = "eval", "arm", "--backend", "model", "--set", "training_steps=5000"
    unique = "--set", f"max_steps={100 + hash(tmp_path) % 10_000}"
    first, second = (cli.start(*words, *unique).communicate() for _ in range(2))
    assert "training the arm" in first[1]
    assert "training the arm" not in second[1]
    assert first[0] == second[0]


def test_help_imports_nothing_heavy():
    script = (
        "import sys, marl_ros.cli.main; print({'numpy', 'numba', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
