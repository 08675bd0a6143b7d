"""`examples/push_box`, installed as a user would, in PyBullet, for RViz and on emulated bases."""

import ast
import json
import math
import os
import shutil
import subprocess
import sys

import manual
import pytest

import marl_ros

EXAMPLE = manual.ROOT / "examples" / "push_box"
STARTS = ("robot_0=1.6,0.1,3", "robot_1=0.9,0.9,0", "robot_2=0.9,-0.9,1", "box=0.9,0,0.2")


def test_it_is_short_and_uses_only_the_public_api():
    files = [file for file in EXAMPLE.rglob("*.*") if file.is_file() and file.suffix != ".pyc"]
    assert sum(len(file.read_text("utf-8").splitlines()) for file in files) <= 250
    for node in ast.walk(ast.parse((EXAMPLE / "push_box" / "task.py").read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("marl_ros"):
            assert {name.name for name in node.names} <= set(marl_ros.__all__)
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "marl":
            assert node.attr in marl_ros.__all__


@pytest.mark.timeout(900)
def test_it_installs_learns_and_pushes_the_box_home(cli, domain, monkeypatch):
    from emulators.rig import Rig, until
    from visualization_msgs.msg import MarkerArray

    source, site = shutil.copytree(EXAMPLE, cli.folder / "source"), cli.folder / "site"
    pip = sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, source
    subprocess.run(pip, check=True)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    scenario = site / "share" / "push_box" / "config" / "push_box.yaml"
    assert cli.result("check", scenario)["passed"]
    cli.result("train", scenario)
    assert cli.result("eval", "push_box.marl", "--episodes", 20)["success_rate"] >= 0.9

    with Rig(cli.folder) as rig:
        floor = rig.emulate("pushed_box", *STARTS)
        markers = rig.record(MarkerArray, "/push_box/markers")
        rig.start("guard", scenario, "robot_0", "robot_1", "robot_2")
        team = rig.start_team("push_box.marl", "--driver", "diff_drive", "--episodes", 2, "--json")
        until(lambda: markers, "markers for RViz")
        assert team.end(None) == 0, "".join(team.log)
        assert json.loads(team.output[-1])["success_rate"] > 0
        assert math.hypot(*floor.state()["box"][:2]) < 0.2
    assert "goals" in {marker.ns for marker in markers[-1].markers}
