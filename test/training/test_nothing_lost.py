"""No run replaces what another has learned."""

import signal
import sys

import numpy as np
import pytest

from marl_ros.training import checkpoint

TRAIN = "train", "pursuit", "--steps", 100
ENDLESS = "--steps", 10**11


def test_two_runs_never_share_a_file(cli):
    runs = [cli.start("train", "pursuit", *ENDLESS) for _ in range(2)]
    names = {cli.wait_for(run, "Ctrl-C keeps").split()[-1] for run in runs}
    assert names == {"pursuit.marl", "pursuit-2.marl"}
    assert "another run is writing it" in cli.refusal(*TRAIN, "--out", "pursuit.marl")
    for run in runs:
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    assert {path.name for path in cli.folder.iterdir()} == names

    (cli.folder / "link.marl").symlink_to("pursuit.marl")
    resuming = cli.start("train", "pursuit.marl", *ENDLESS)
    cli.wait_for(resuming, "Ctrl-C keeps")
    assert "another run is writing it" in cli.refusal("train", "link.marl")
    resuming.kill()
    resuming.wait()
    before = checkpoint.load(cli.folder / "pursuit.marl").header.steps
    cli.result("train", "link.marl", "--steps", 5000)
    assert (cli.folder / "link.marl").is_symlink()
    assert checkpoint.load(cli.folder / "pursuit.marl").header.steps > before
    assert not list(cli.folder.glob("*.old*"))


def test_a_checkpoint_that_was_not_resumed_is_kept_beside_the_new_one(cli):
    path, kept = cli.folder / "good.marl", []
    for seed in range(3):
        cli.result(*TRAIN, "--seed", seed, "--out", path)
        kept.append(path.read_bytes())
    names = "good.old.marl", "good.old-2.marl", "good.marl"
    assert [(cli.folder / name).read_bytes() for name in names] == kept
    path.chmod(0o444)
    assert "read-only" in cli.refusal(*TRAIN, "--out", path)


def test_nodes_that_start_blank_keep_what_earlier_nodes_learned(cli, domain):
    words = "run", "arm", "--episodes", 1, "--speed", "max", "--driver", "model", "--out", "on.marl"
    cli.result(*words, "--policy", "blank")
    cli.result(*words, "--policy", "on.marl", "--learn")
    learned = (cli.folder / "on.marl").read_bytes()
    cli.result(*words, "--policy", "blank")
    assert [path.read_bytes() for path in cli.folder.glob("*.old*")] == [learned]


@pytest.mark.parametrize("change", ["tables", "agents", "signature", "damage"])
def test_a_file_that_is_not_what_the_run_started_from_is_kept(tmp_path, change):
    def made(signature=1, value=0.0, agents="ab"):
        header = checkpoint.Header(scenario={}, signature={"joints": signature}, seed=0)
        return checkpoint.Checkpoint(header, {a: {"values": np.full(3, value)} for a in agents})

    others = {"tables": {"value": 1.0}, "agents": {"agents": "abc"}, "signature": {"signature": 2}}
    made(**others.get(change, {})).save(path := tmp_path / "a.marl")
    if change == "damage":
        path.write_bytes(path.read_bytes()[:-9])
    checkpoint.back_up(path, unless_in=made())
    assert (tmp_path / "a.old.marl").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("bins", [9000, 6000], ids=["the tables", "their copies"])
def test_what_exceeds_a_limit_on_memory_is_refused(cli, bins):
    limited = "prlimit", f"--as={2 * 10**9}", sys.executable, "-m", "marl_ros"
    grids = f"grids=[{{bins: {{prey_x: {bins}, prey_y: 3600}}}}]"
    process = cli.start("train", "pursuit", "--steps", 10, "--set", grids, program=limited)
    errors = process.communicate()[1]
    assert (process.returncode, "Traceback" in errors) == (2, False), errors
    assert "memory" in errors
