"""Teams on several computers, which are network namespaces."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from emulators import hosts, teams
from emulators.rig import Rig, until
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry

from marl_ros.client import Formation

SERVER = """<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles"><profiles>
<participant profile_name="server" is_default_profile="true"><rtps>
  <prefix>44.53.00.5f.45.50.52.4f.53.49.4d.41</prefix>
  <builtin>
    <discovery_config><discoveryProtocol>SERVER</discoveryProtocol></discovery_config>
    <metatrafficUnicastLocatorList>
      <locator><udpv4><address>127.0.0.1</address><port>11811</port></udpv4></locator>
    </metatrafficUnicastLocatorList>
  </builtin>
</rtps></participant></profiles></dds>"""


def partition(folder):
    """It stops the team, which goes on afterwards; with 20% loss and 50 ms of delay."""
    with (
        hosts.Hosts(2, loss=0.2, delay=0.05) as lan,
        Rig(folder, formation={"training_steps": 300_000}) as rig,
    ):
        words, far = teams.formation(rig, resume_within=600), lan.inside(1)
        near_floor = teams.emulate_bases(rig, robots=["robot_0", "robot_1"])
        far_floor = teams.emulate_bases(rig, robots=["robot_2"], inside=far)
        rig.start("guard", words[0], "robot_0", "robot_1")
        rig.start("guard", words[0], "robot_2", inside=far)
        rig.start("run", *words, "--agents", "robot_2", inside=far)
        team = rig.start_team(*words, "--agents", "robot_0,robot_1")
        rig.client(Formation).move_to((5.0, 0.0), wait=False)
        teams.await_motion(far_floor)
        lan.cut(1)
        team.says("stopped:")
        for floor in (near_floor, far_floor):
            teams.await_rest(floor)
        lan.heal(1)
        teams.await_motion(far_floor)
        assert teams.closest([near_floor, far_floor], far_floor.events("state")[0]["t"]) > 0.226


def static_peer(folder):
    """A robot that seeks out this computer is neither moved by its simulation, nor found by it."""
    with hosts.Hosts(2) as lan, Rig(folder) as rig:
        seeking = *lan.inside(1), "env", "ROS_STATIC_PEERS=10.77.0.1"
        floor = teams.emulate_bases(rig, robots=["robot_1"], inside=seeking)
        odometry = rig.record(Odometry, "/robot_1/odom")
        until(lambda: odometry, "the robot, as any ordinary node here finds it")
        words = "--robots", 3, "--policy", "blank", "--no-learn", "--driver", "model"
        rig.start("run", "formation", *words)
        commands = rig.record(TwistStamped, "/robot_1/cmd_vel")
        until(lambda: len(commands) > 60, "six seconds of the simulation")
        assert not floor.events("command")


def discovery_server(folder):
    """A plain client of a discovery server is shown only the topics that it has itself."""
    (folder / "server.xml").write_text(SERVER)
    with hosts.Hosts(1), Rig(folder) as rig:
        serving = "env", f"FASTRTPS_DEFAULT_PROFILES_FILE={folder / 'server.xml'}"
        rig.emulate("bases", "server=0,0,0", inside=serving)
        del os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"]
        os.environ["ROS_DISCOVERY_SERVER"] = "127.0.0.1:11811"
        teams.emulate_bases(rig, "--kind", "diff_drive_controller")
        words = teams.formation(rig, kind="diff_drive_controller", guard=False)
        doctor = rig.start("doctor", *words)
        assert doctor.end(how=None) == 0, doctor.output


@pytest.mark.parametrize("case", ["partition", "static_peer", "discovery_server"])
def test_on_a_network_of_its_own(domain, tmp_path, case):
    """In a new process, since Fast DDS remembers the first network interfaces that it sees."""
    if reason := hosts.unavailable():
        pytest.skip(reason)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, __file__, case, tmp_path], env=environment, check=True)


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
