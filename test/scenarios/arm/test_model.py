"""Other people's URDFs."""

import re

import numpy as np
import pytest
import trimesh
from chains import write_chain

from marl_ros.errors import InputError
from marl_ros.robots.arm.model import ArmModel
from marl_ros.tasks.scenario import load_task
from marl_ros.training.evaluation import evaluate

GRIPPER = """
<link name="finger"><collision><geometry><box size="0.02 0.01 0.04"/></geometry></collision></link>
<joint name="grip" type="prismatic"><parent link="link_3"/><child link="finger"/>
  <origin xyz="0.02 0 0.05"/><limit lower="0.01" upper="0.03" effort="5" velocity="1"/></joint>
<transmission name="t"><made_up/></transmission><gazebo/><ros2_control name="c"/>
</robot>"""


@pytest.fixture
def edited(tmp_path):
    """The path of a three-joint arm, after regular-expression replacements."""
    text = write_chain(tmp_path / "clean.urdf", 3, 0.5, 0).read_text()

    def edit(*replacements, name="arm.urdf"):
        changed = text
        for old, new in replacements:
            changed, count = re.subn(old, new, changed)
            assert count
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(changed.encode())
        return path

    return edit


def model(path, tip=None):
    return ArmModel(path, tip, max_turn=0.1, period=0.1)


def as_mesh(name):
    return r"<cylinder [^>]*/>", f'<mesh filename="{name}"/>'


@pytest.mark.parametrize(
    "replacements",
    [
        [("^", "\ufeff"), ("\n", "\r\n")],
        [('xyz="0 0 ', 'xyz=" 0.0e0\t0\n ')],
        [("</robot>", GRIPPER)],
        [as_mesh("package://nowhere/meshes/lost.stl")],
        [("<inertial>.*?</inertial>", ""), ("<collision>.*?</collision>", "")],
        [(' effort="[^"]*" velocity="3"', ' effort="0" velocity="0"')],
        [('"joint_1"', '"1st joint (é)"')],
        [
            ('name="chain">', 'name="c" xmlns:xacro="http://www.ros.org/wiki/xacro">'),
            ('<axis xyz="0 0 1"', '<axis xyz="0 0 ${2 * 3}"'),
        ],
    ],
    ids=["windows", "spaces", "gripper", "lost meshes", "bare", "zeros", "names", "xacro"],
)
def test_an_untidy_file_is_the_same_arm_in_pybullet_too(edited, replacements):
    arm = load_task("arm", [f"urdf={edited(*replacements)}"])
    np.testing.assert_allclose(
        arm.model.hull.landmarks, model(edited(name="tidy.urdf")).hull.landmarks
    )
    assert all(re.fullmatch(r"[a-z]\w*", name, re.ASCII) for name in arm.agents)
    result = evaluate(arm, "baseline", 10)
    assert result["success_rate"] >= 0.7
    assert result["contacts"] == 0


def test_a_package_mesh_is_found_above_the_file(edited, tmp_path):
    path = edited(as_mesh("package://maker/meshes/part.stl"), name="maker/urdf/arm.urdf")
    (tmp_path / "maker/meshes").mkdir()
    trimesh.creation.box((0.02, 0.02, 0.08)).export(tmp_path / "maker/meshes/part.stl")
    found = model(path)
    assert f"file://{tmp_path}/maker/meshes/part.stl" in found.description


@pytest.mark.parametrize(
    ("replacement", "cause"),
    [
        (("</robot>", ""), "not valid URDF or xacro: no element found: line"),
        (("robot", "sdf"), "its root is <sdf>"),
        (('parent link="link_1"', 'parent link="link1"'), "no link 'link1'; did you mean 'link_1'"),
        (('name="link_2"', 'name="link_1"'), "two links are named 'link_1'"),
        (("<limit [^>]*>", ""), "joint 'joint_1': a revolute joint needs a <limit>"),
        (('lower="[^"]*"', 'lower="9"'), "lower limit is not below its upper"),
        (('lower="[^"]*"', 'lower="-1,5"'), 'has lower="-1,5"'),
        (('lower="[^"]*"', 'lower="nan"'), "should be a finite number"),
        (('axis xyz="0 0 1"', 'axis xyz="0 0 0"'), "its axis is zero"),
        (('"revolute"', '"fixed"'), "2 to 12 moving joints, but there are 0"),
        (('"revolute"', '"floating"'), "joint 'joint_1' is floating"),
        (("</robot>", '<link name="stray"/></robot>'), "this has 2: link_0, stray"),
        (('parent link="link_0"', 'parent link="link_3"'), "form a loop"),
    ],
)
def test_a_broken_file_is_refused_with_its_name_and_the_cause(edited, replacement, cause):
    with pytest.raises(InputError, match=f"arm.urdf: .*{re.escape(cause)}"):
        model(edited(replacement))


def test_the_tip_must_be_known_and_plain(edited):
    with pytest.raises(InputError, match="no link 'tool'; did you mean 'tool0'"):
        model(edited(), "tool")
    with pytest.raises(InputError, match="say which link is the tip, with --tip: hand, finger"):
        model(edited(("tool0", "hand"), ("</robot>", GRIPPER)))


def test_thirteen_joints_are_too_many(tmp_path):
    with pytest.raises(InputError, match="there are 13"):
        model(write_chain(tmp_path / "snake.urdf", 13, 1.0, 0))
