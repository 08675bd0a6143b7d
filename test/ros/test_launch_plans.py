"""Both sides of the launch files, as far as they can be tried without `launch_ros`."""

import ast
import json
import sys

import pytest
import typer
import yaml

from marl_ros.cli.main import app
from marl_ros.files import shipped
from marl_ros.tasks.scenario import load_task

NODE = sys.executable, "-c", "from marl_ros.cli.node import main; main()"
FILES = sorted(shipped("launch").glob("*.launch.py"))


def ask(cli, *words):
    process = cli.start(*words, program=NODE)
    return *process.communicate(), process.returncode


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_launch_file_imports_only_the_standard_library_and_ros(path):
    nodes = list(ast.walk(ast.parse(path.read_text())))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    assert {"launch"} <= packages <= {"launch", "launch_ros", "ament_index_python"}


@pytest.mark.parametrize("path", [p for p in FILES if p.name != "scenario.launch.py"], ids=str)
def test_a_launch_files_own_arguments_are_keys_of_its_scenario(path):
    (keys,) = (n.value for n in ast.parse(path.read_text()).body if isinstance(n, ast.Assign))
    settings = load_task(path.name.partition(".")[0]).Settings
    assert set(ast.literal_eval(keys)) <= set(settings.model_fields)


def test_the_launch_arguments_are_the_options_of_run(cli):
    described = {name: about for name, _, about in json.loads(ask(cli, "arguments")[0])}
    options = {p.name: p for p in typer.main.get_command(app).commands["run"].params}
    assert described.keys() - options.keys() == {"config", "rviz", "task", "keys"}
    assert described["speed"] == options["speed"].help


def test_the_plan_has_a_process_for_each_node_and_keeps_them_on_localhost(cli, domain, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "OFF")
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.2")
    typed = {name: default for name, default, _ in json.loads(ask(cli, "arguments")[0])}
    typed |= {"task": "formation", "keys": "robots,shape", "robots": "2", "shape": ""}
    typed |= {"policy": "blank", "learn": "False", "episodes": "3", "python": "true"}
    assert ask(cli, "plan", json.dumps(typed), "plan.json") == ("", "", 0)
    plan = json.loads((cli.folder / "plan.json").read_text())
    names = [process["name"] for process in plan["processes"]]
    assert names == ["robot_0", "robot_1", "simulator", "supervisor"]
    assert plan["processes"][0]["parameters"]["episodes"] == 3
    assert plan["set_environment"]["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert plan["set_environment"]["MARL_ROS_PYTHON"] == "1"
    assert "ROS_STATIC_PEERS" in plan["unset_environment"]
    assert yaml.safe_load(plan["rviz"])["Visualization Manager"]["Displays"]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({}, "config: missing"),
        ({"config": "arm", "episodes": "-1"}, "episodes: should be greater than or equal to 0"),
        ({"config": "matrix", "task": "arm"}, "matrix: its task is matrix, not arm"),
    ],
)
def test_a_bad_argument_is_named_in_one_line(cli, domain, typed, cause):
    _, errors, code = ask(cli, "plan", json.dumps(typed), "plan.json")
    assert (code, errors.count("\n")) == (2, 1)
    assert cause in errors
    assert not (cli.folder / "plan.json").exists()
