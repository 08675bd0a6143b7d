import json

from emulators import teams
from emulators.mechanics import JOINTS
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from marl_ros.ros.drivers.doctor import diagnose
from marl_ros.tasks.scenario import load_task


def findings(words, *changes, faults):
    found = diagnose(load_task(str(words[0]), changes), words[2])
    assert sum(finding.remedy is not None for finding in found) == faults, found
    return "\n".join(" | ".join(filter(None, finding)) for finding in found)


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


def test_it_names_a_second_publisher_and_a_controller_that_would_not_obey(rig):
    arm, words = teams.emulate_arm(rig, "ros2_control", "--interpolation", "none")
    arm.set(active=False)
    zeros = JointState(name=["gripper", "elbow_flex"], position=[0.0, -1.0])
    other = rig.node.create_publisher(JointState, "/arm/joint_states", 10)
    rig.node.create_timer(0.097, lambda: other.publish(zeros))
    found = findings(words, faults=3)
    assert "elbow_flex jumped 1.30 rad" in found
    assert "and /console each publish /arm/joint_states" in found
    assert "is inactive | ros2 control switch_controllers --activate joint_trajectory_c" in found
    assert "has interpolation_method: none" in found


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
    assert "robot_1 | at (-0.70, 0.60) on the map, heading 46°" in found
    assert "robot_2 | at (-0.60, -0.80) on the map" in found

    floor.set(mute=["robot_1"])
    found = findings(
        words, "hardware.stamped=false", "hardware.starts.robot_2=[0.1, 0, 0]", faults=5
    )
    assert "robot_1 | its pose is frozen" in found
    assert "robot_0, robot_2 | they overlap" in found
    assert "set hardware.stamped" in found
