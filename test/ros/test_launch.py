"""The launch files under the real `ros2 launch`, in a sourced workspace that has this package."""

import os
import re
import shutil
import signal
from importlib.util import find_spec

import manual
import pytest

from marl_ros.ros.bringup.processes import MOST_AGENT_PROCESSES
from marl_ros.tasks.scenario import load_task
from marl_ros.training import checkpoint

pytestmark = pytest.mark.skipif(
    not (find_spec("launch_ros") and find_spec("tf2_msgs") and shutil.which("ros2")),
    reason="needs ROS 2's launch_ros, tf2_msgs and ros2 command, which have no wheels",
)


def launch(cli, scenario, *arguments):
    words = "launch", "marl_ros", f"{scenario}.launch.py", "rviz:=false", *arguments
    return cli.start(*words, program=["ros2"])


def assert_stopped_cleanly(process, nodes, planners=1):
    output = "".join(process.communicate())
    assert process.returncode == 0, output
    assert "Traceback" not in output
    assert output.count("process has finished cleanly") == nodes + planners, output


def test_a_bounded_run_ends_by_itself_and_saves_what_it_learned(cli, domain):
    words = "policy:=blank", "episodes:=2", "speed:=max", "out:=learned.marl"
    assert_stopped_cleanly(launch(cli, "arm", *words), nodes=7)
    learned = checkpoint.load(cli.folder / "learned.marl")
    assert learned.header.episodes == 2
    assert all(agent["values"].any() for agent in learned.agents.values())


@pytest.mark.parametrize("page", ["README", "arm", "formation", "fleet", "soccer"])
def test_the_manuals_launches_run(cli, domain, page):
    manual.save_files(page, cli.folder)
    assert manual.commands(page, "ros2 launch")
    for _, file, *arguments in manual.commands(page, "ros2 launch"):
        if "policy:=team.marl" in arguments:
            cli.result("train", "soccer", "--steps", 2000, "--out", "team.marl")
        once = "episodes:=1", "speed:=max", "match_seconds:=1"
        process = launch(cli, file.removesuffix(".launch.py"), *arguments, *once)
        output = "".join(process.communicate())
        assert (process.returncode, output.count("process has died")) == (0, 0), output
        assert "episodes 1," in output


def test_a_bad_argument_is_named(cli, domain):
    process = launch(cli, "arm", "episodes:=many")
    assert "episodes: should be a valid integer" in "".join(process.communicate())
    assert process.returncode != 0


def test_any_task_is_launched_from_its_file_and_keeps_its_checkpoint_to_itself(cli, domain):
    (cli.folder / "hunt.yaml").write_text("task: pursuit\nhunters: 3\n")
    process = launch(cli, "scenario", "config:=hunt.yaml", "policy:=blank", "out:=hunt.marl")
    assert any("saved in hunt.marl" in line for line in process.stdout)
    assert "another run is writing it" in cli.refusal("train", "hunt.yaml", "--out", "hunt.marl")
    assert any("episodes" in line for line in process.stdout)
    process.send_signal(signal.SIGINT)
    output = process.stdout.read()
    assert (process.wait(), output.count("finished cleanly")) == (0, 5), output
    assert sorted(path.name for path in cli.folder.iterdir()) == ["hunt.marl", "hunt.yaml"]


def test_ctrl_c_while_the_default_policy_trains_starts_nothing(cli, domain):
    (cli.folder / "long.yaml").write_text("task: arm\ntraining_steps: 1e11\n")
    process = launch(cli, "arm", "config:=long.yaml")
    assert any("Ctrl-C keeps" in line for line in process.stdout)
    process.send_signal(signal.SIGINT)
    assert_stopped_cleanly(process, nodes=0)


def test_an_emulated_arm_is_launched_and_driven_and_a_killed_agent_comes_back(cli, domain):
    from emulators import teams
    from emulators.rig import Rig

    with Rig(cli.folder, arm={"training_steps": 2_000_000}) as rig:
        _, (config, _, driver) = teams.emulate_arm(rig, "ros2_control")
        process = launch(cli, "arm", f"config:={config}", f"driver:={driver}", "episodes:=2")
        started = next(line for line in process.stdout if re.search("elbow_flex.*pid", line))
        assert any("ready, and disabled" in line for line in process.stdout)
        os.kill(int(re.search(r"pid \[(\d+)", started)[1]), signal.SIGKILL)
        assert any("no answer from elbow_flex" in line for line in process.stdout)
        assert any("ready, and disabled" in line for line in process.stdout)
        rig.enable()
        assert_stopped_cleanly(process, nodes=6, planners=0)  # the planner's end was read above


@pytest.mark.parametrize("scenario", ["arm", "pick", "formation", "fleet", "soccer"])
def test_every_link_that_rviz_draws_resolves_to_map(cli, observer, scenario):
    from std_msgs.msg import String
    from tf2_msgs.msg import TFMessage
    from urdf_parser_py.urdf import Robot

    from marl_ros.ros.interface import interface_for
    from marl_ros.ros.transport import qos

    task = load_task(scenario)
    process = launch(cli, scenario, "policy:=blank", "learn:=false")
    moving = observer.heard(TFMessage, "/tf")
    static = observer.heard(TFMessage, "/tf_static", qos.LATCHED)
    displays = interface_for(task).rviz(task)["Visualization Manager"]["Displays"]
    displays += [inner for group in displays for inner in group.get("Displays", [])]
    models = {
        f"{d['TF Prefix']}/" if d.get("TF Prefix") else "": observer.heard(
            String, d["Description Topic"]["Value"], qos.LATCHED
        )
        for d in displays
        if d["Class"].endswith("RobotModel")
    }
    observer.until(lambda: len(moving) > 5 and static and all(models.values()))
    transforms = [t for message in (*static, *moving) for t in message.transforms]
    parents = {t.child_frame_id: t.header.frame_id for t in transforms}
    links = [
        p + k for p, heard in models.items() for k in Robot.from_xml_string(heard[0].data).link_map
    ]
    assert len(links) >= len(task.agents)
    for frame in links:
        while frame != "map":
            frame = parents[frame]
    process.send_signal(signal.SIGINT)
    assert_stopped_cleanly(process, nodes=min(len(task.agents), MOST_AGENT_PROCESSES) + 2)
