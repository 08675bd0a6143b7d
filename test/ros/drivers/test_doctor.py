import json

from emulators import teams
from emulators.mechanics import JOINTS
from rclpy.qos import DurabilityPolicy, QoSProfile
from trajectory_msgs.msg import JointTrajectory

from marl_ros.ros.drivers.doctor import diagnose
from marl_ros.tasks.scenario import load_task


def findings(words, *changes, faults):
    """A busy computer can lower a rate or outlast a search, which adds a fault of its own."""
    task = load_task(str(words[0]), changes)
    for _ in range(5):
        found = diagnose(task, words[2])
        if sum(finding.remedy is not None for finding in found) == faults:
            return "\n".join(" | ".join(filter(None, finding)) for finding in found)
    raise AssertionError(found)


def test_it_names_a_wrong_topic_joint_rate_clock_and_qos(rig):
    arm, words = teams.emulate_arm(rig, "ros2_control", "--joints", *JOINTS)
    found = findings(words, "namespace=left", faults=2)
    assert "remap: {/left/joint_states: /arm/joint_states}" in found

    arm.set(clock_offset=-2)
    found = findings(words, "hardware.joints=" + json.dumps([*JOINTS[:5], "griper"]), faults=3)
    assert "its clock is 2.0" in found
    assert "did you mean 'gripper'" in found
    assert f"set hardware.joints: [{', '.join(JOINTS)}]" in found

    arm.set(clock_offset=0, every=50)
    picky = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    rig.node.create_subscription(JointTrajectory, "/picky", lambda _: None, picky)
    found = findings(
        words, "remap={joint_trajectory_controller/joint_trajectory: /picky}", faults=2
    )
    assert "publish it at 10 Hz or more" in found
    assert "the QoS of /console on /picky does not match" in found
    assert not arm.events("command")


def test_it_passes_a_sound_servo_bus_and_exits_1_for_a_missing_servo(rig):
    arm, words = teams.emulate_arm(rig, "feetech")
    findings(words, faults=0)
    doctor = rig.start("doctor", *words, "--set", "hardware.servos={wrist_roll: 9}", "--json")
    assert doctor.end(how=None) == 1
    assert "no sound reply from servo 9" in json.loads(doctor.output[0])["findings"][-1]["seen"]
    assert not arm.events("wrote") + arm.events("command")


def test_it_places_bases_by_odometry_of_either_reliability_and_by_motion_capture(rig):
    floor = teams.emulate_bases(rig, "--kind", "turtlebot4", "--mocap", "y")
    keys = {"kind": "turtlebot4", "guard": False, "mocap_up": "y"}
    starts, mocap = dict(teams.STARTS), {"robot_1": "/vrpn_mocap/robot_1/pose"}
    del starts["robot_1"]
    words = teams.formation(rig, teams.TURTLEBOT4, starts=starts, mocap=mocap, **keys)
    found = findings(words, faults=0)
    assert "robot_1 | at (-0.70, 0.60) on the map" in found
    assert "robot_2 | at (-0.60, -0.80) on the map" in found

    floor.set(mute=["robot_1"])
    found = findings(
        words, "hardware.stamped=false", "hardware.starts.robot_2=[0.1, 0, 0]", faults=5
    )
    assert "robot_1 | its pose is frozen" in found
    assert "robot_0, robot_2 | they overlap" in found
    assert "set hardware.stamped" in found
