"""The manual's examples, but for those that need robots, `ros2` or a package of their own."""

import re
import shutil
import subprocess
import sys

import manual
import pytest
import typer

from marl_ros.cli.main import app
from marl_ros.experiments import EXPERIMENTS
from marl_ros.tasks.scenario import TASKS, load_task

# The pages whose commands are run here, and the settings that keep those short.
SHORTENED = {
    "commands": [],
    "games": [],
    "arm": ["training_steps=20000"],
    "formation": ["training_steps=300000", "scatter=0.1", "route=[[0.1, 0]]", "events=[]"],
    "fleet": ["seconds=5"],
    "soccer": ["training_steps=2000", "match_seconds=1"],
    "learners": ["training_steps=20000"],
}
RUN_ELSEWHERE = {"hardware", "pick", "your-own-task"}
ONCE = {"eval": ["--episodes", 1], "run": ["--episodes", 1, "--speed", "max"]}
SLOW = {"roles.marl", "pruned.marl"}  # the commands on these files compile for a minute more


@pytest.mark.parametrize("page", manual.PAGES)
def test_links_commands_and_scenarios_are_valid(page, tmp_path):
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", manual.text(page)):
        assert (manual.PAGES[page].parent / target).exists(), target
    for words in manual.commands(page):
        assert page in {*SHORTENED, *RUN_ELSEWHERE}, "no test runs this page's commands"
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("marl-ros", words)
    manual.save_files(page, tmp_path)
    for text in manual.blocks(page, "yaml"):
        task = re.search(r"^task: (\w+)$", text, re.M)
        if task and task[1] in TASKS:
            (tmp_path / "example.yaml").write_text(text, "utf-8")
            assert load_task(str(tmp_path / "example.yaml")).name == task[1]


@pytest.mark.parametrize(
    "page", [p for p in manual.PAGES if manual.blocks(p, "python") and p not in RUN_ELSEWHERE]
)
def test_python_examples_run(page, tmp_path):
    script = "\n".join(manual.blocks(page, "python"))
    if "mpe2" in script:
        pytest.importorskip("mpe2", reason="needs Python 3.11")
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert ran.returncode == 0, ran.stderr.decode()


@pytest.mark.parametrize(
    ("page", "slow"),
    [
        *((page, False) for page in SHORTENED),
        *(pytest.param(page, True, marks=pytest.mark.slow) for page in ("soccer", "learners")),
    ],
)
def test_commands_run(page, slow, cli, domain):
    shutil.copytree(manual.ROOT / "config", cli.folder / "config")
    manual.save_files(page, cli.folder)
    chosen = [words for words in manual.commands(page) if bool(SLOW & set(words)) == slow]
    assert chosen
    for words in chosen:
        changes = [word for change in SHORTENED[page] for word in ("--set", change)]
        shorter = [*changes, *ONCE.get(words[0], [])] if changes and words[0] != "plot" else []
        assert cli.result(*words, *shorter)


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_reproduction_is_in_the_manual_and_runs(name, cli):
    assert re.search(
        rf"(`|reproduce ){name}\b", manual.text("reproductions") + manual.text("games")
    )
    result = cli.result("reproduce", name, "--seeds", 1)
    assert result["table"]
    assert all((cli.folder / file).stat().st_size for file in result["files"])
