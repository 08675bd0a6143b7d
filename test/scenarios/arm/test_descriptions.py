"""What makers' descriptions do: packages, mesh formats, units and mounts."""

from contextlib import closing

import numpy as np
import pytest
import trimesh

from marl_ros.errors import InputError
from marl_ros.robots.arm.hulls import stay_apart
from marl_ros.scenarios.arm.simulator import ArmSimulator
from marl_ros.tasks.scenario import load_task
from marl_ros.training.evaluation import evaluate

SIZE = np.array([0.03, 0.03, 0.18])
BOX = '<box size="0.03 0.03 0.18"/>'
XACRO = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'


def stick(path, collision=BOX, visual=BOX, pan="revolute", more=""):
    """A three-joint arm of boxes, whose last link has the given shapes."""

    def link(name, **shapes):
        place = '<origin xyz="0 0 0.1"/>'
        parts = (f"<{k}>{place}<geometry>{v}</geometry></{k}>" for k, v in shapes.items() if v)
        return f'<link name="{name}">{"".join(parts)}</link>'

    def joint(kind, parent, child, height=0.2, axis="0 1 0"):
        limits = 'lower="-2" upper="2"' * (kind == "revolute")
        return (
            f'<joint name="to_{child}" type="{kind}"><parent link="{parent}"/>'
            f'<child link="{child}"/><origin xyz="0 0 {height}"/><axis xyz="{axis}"/>'
            f'<limit {limits} effort="20" velocity="2"/></joint>'
        )

    path.parent.mkdir(parents=True, exist_ok=True)
    parts = [
        *(link("base"), link("post", collision=BOX), link("upper", collision=BOX), link("tool0")),
        link("fore", collision=collision, visual=visual),
        *(joint(pan, "base", "post", 0.02, "0 0 1"), joint("revolute", "post", "upper")),
        *(joint("revolute", "upper", "fore"), joint("fixed", "fore", "tool0")),
    ]
    path.write_text(f'<robot name="stick" {XACRO}>{more}{"".join(parts)}</robot>')
    return load_task("arm", [f"urdf={path}"])


def mesh(name, scale=1):
    return f'<mesh filename="{name}" scale="{scale} {scale} {scale}"/>'


def forearm_in_pybullet(arm):
    """The size of the last link's bounding box, with the arm upright."""
    with closing(ArmSimulator(arm, arm.world())) as simulator:
        simulator.reset()
        return np.ptp(simulator.bullet.getAABB(simulator.arm, simulator.links["fore"]), axis=0)


def test_a_continuous_joint_with_a_limit_tag_turns_freely(tmp_path):
    result = evaluate(stick(tmp_path / "arm.urdf", pan="continuous"), "baseline", 30)
    assert (result["success_rate"], result["contacts"]) == (1, 0)


@pytest.mark.parametrize(
    ("name", "kind", "unit"),
    [
        ("fore.stl", "stl", 1),
        ("fore.STL", "stl_ascii", 1),
        ("fore.obj", "obj", 1),
        ("fore.glb", "glb", 1),
        ("fore.dae", "dae", 1),
        ("fore.dae", "dae", 0.001),
    ],
)
def test_every_format_is_the_same_shape_in_both_models(tmp_path, name, kind, unit):
    data = trimesh.creation.box(SIZE / unit).export(file_type=kind)
    data = data.encode() if isinstance(data, str) else data
    if unit != 1:
        data = data.replace(b"<up_axis>", b'<unit meter="0.001" name="mm"/><up_axis>')
    (tmp_path / name).write_bytes(data)
    arm = stick(tmp_path / "arm.urdf", mesh(name), mesh(name))
    capsules = arm.model.hull.chain().capsules
    (capsule,) = capsules[capsules["body"] == 3]
    assert np.linalg.norm(capsule["end"] - capsule["start"]) == pytest.approx(0.18, abs=1e-3)
    assert capsule["radius"] == pytest.approx(np.hypot(0.015, 0.015), abs=1.5e-3)
    assert forearm_in_pybullet(arm) == pytest.approx(SIZE, abs=0.007)  # its boxes have margins
    assert list(arm.files()) == [tmp_path / "arm.urdf", tmp_path / name]


@pytest.mark.parametrize(("shape", "cause"), [(mesh("package://far/a.stl"), "a.stl"), ("", "no <")])
def test_an_unknown_shape_is_named_and_keeps_a_real_arm_still(tmp_path, caplog, shape, cause):
    arm = stick(tmp_path / "arm.urdf", shape, shape)
    arm.world()
    assert "'fore'" in caplog.text
    with pytest.raises(InputError, match=f"arm.urdf: .*'fore' .*{cause}.*<collision>"):
        arm.real_world()


def test_a_link_with_only_looks_or_with_unreadable_looks_has_a_known_shape(tmp_path):
    (tmp_path / "noise.glb").write_bytes(b"not a mesh")
    for collision, visual in (("", BOX), (BOX, mesh("noise.glb")), (BOX, mesh("lost.dae"))):
        arm = stick(tmp_path / "arm.urdf", collision, visual)
        assert not arm.model.unknown_shapes
        assert forearm_in_pybullet(arm) == pytest.approx(SIZE, abs=0.007)
    with pytest.raises(InputError, match=r"cannot read the mesh .*noise\.glb"):
        stick(tmp_path / "arm.urdf", mesh("noise.glb"))


def test_a_mesh_in_the_wrong_unit_is_refused_with_the_scale_that_mends_it(tmp_path):
    trimesh.creation.box(1000 * SIZE).export(tmp_path / "fore.stl")
    with pytest.raises(InputError, match=r"link 'fore'.*millimetres.*\"0.001 0.001 0.001\""):
        stick(tmp_path / "arm.urdf", mesh("fore.stl"))
    with pytest.raises(InputError, match=r"link 'fore'.*remove its scale"):
        stick(tmp_path / "arm.urdf", mesh("fore.stl", 0.000001))
    mended = stick(tmp_path / "arm.urdf", mesh("fore.stl", 0.001))
    assert forearm_in_pybullet(mended) == pytest.approx(SIZE, abs=0.007)


@pytest.mark.parametrize("home", ["src/clone", "src/other-clone", "install/share/paints"])
def test_a_package_is_found_above_or_beside_the_file_or_sourced(tmp_path, monkeypatch, home):
    path = tmp_path / "src/clone/urdf/arm.xacro"
    include = '<xacro:include filename="$(find paints)/colours.xacro"/>'
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    with pytest.raises(InputError, match="needs the package 'paints': source it, or put it beside"):
        stick(path, more=include)
    (tmp_path / home).mkdir(parents=True, exist_ok=True)
    (tmp_path / home / "package.xml").write_text("<package><name>paints</name></package>")
    (tmp_path / home / "colours.xacro").write_text("<robot><gazebo>$(find absent)</gazebo></robot>")
    assert list(stick(path, more=include).files()) == [path, tmp_path / home / "colours.xacro"]


def test_a_missing_xacro_argument_is_asked_for(tmp_path):
    with pytest.raises(InputError, match=r"add --set xacro\.model=VALUE"):
        stick(tmp_path / "arm.xacro", more='<material name="$(arg model)"/>')


def test_a_mounted_arm_is_in_the_picture(tmp_path):
    mount = (
        '<link name="world"/><joint name="mount" type="fixed"><parent link="world"/>'
        '<child link="base"/><origin xyz="1.5 1 0.8"/></joint>'
    )
    arm = stick(tmp_path / "arm.urdf", more=mount)
    with closing(ArmSimulator(arm, arm.world())) as simulator:
        simulator.reset()
        with_arm = simulator.picture(80, 60)
        simulator.bullet.move(simulator.arm, (0, 0, -50))
        assert (simulator.picture(80, 60) != with_arm).any(axis=2).sum() > 30


def test_hulls_are_proved_apart_exactly_when_they_are():
    cube = trimesh.creation.box((1, 1, 1)).vertices
    turns = np.array([np.eye(3), trimesh.transformations.euler_matrix(0, 0, np.pi / 4)[:3, :3]])
    for x, expected in ((1.35, True), (1.28, False), (0.5, False)):  # a corner reaches 0.707
        assert stay_apart(cube, cube, turns, np.array([[x, 0.1, 0.2]] * 2), 0.1) == expected


def test_links_that_are_said_never_to_touch_are_not_watched():
    usual, told = (
        load_task("arm", [f"never_touch={pairs}"]).model.hull
        for pairs in ("[]", "[[wrist_link, shoulder_link]]")
    )
    assert len(told.chain().pairs) < len(usual.chain().pairs)
    assert told.touching_links - usual.touching_links == {
        frozenset({"wrist_link", "shoulder_link"})
    }
    with pytest.raises(InputError, match="never_touch: no link 'wrist'; did you mean 'wrist_link'"):
        load_task("arm", ["never_touch=[[wrist, base_link]]"])
