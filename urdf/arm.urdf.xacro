<?xml version="1.0"?>
<!-- A 5-DOF arm made of primitives, with the joint names, axes, dimensions, limits and link masses
     of The Robot Studio's SO-101. At zero, the upper arm stands up and the forearm points along x.
     The table is the plane z = 0 of base_link. tool0 is at the fixed finger's tip, with z along the
     fingers and x away from the moving jaw. -->
<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="gripper" default="true"/>
  <material name="shell"><color rgba="1.0 0.72 0.1 1"/></material>
  <material name="servo"><color rgba="0.16 0.17 0.2 1"/></material>

  <xacro:macro name="solid" params="xyz rpy:='0 0 0' material *shape">
    <visual>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
      <material name="${material}"/>
    </visual>
    <collision>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
    </collision>
  </xacro:macro>

  <!-- The inertia of a solid cylinder. -->
  <xacro:macro name="cylinder_inertial" params="xyz rpy mass radius length">
    <xacro:property name="across" value="${mass * (3 * radius**2 + length**2) / 12}"/>
    <inertial>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <mass value="${mass}"/>
      <inertia ixx="${across}" iyy="${across}" izz="${mass * radius**2 / 2}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <!-- A rod with round ends, from the link's origin to (x, 0, z). -->
  <xacro:macro name="segment" params="name x z radius mass">
    <xacro:property name="length" value="${sqrt(x**2 + z**2)}"/>
    <xacro:property name="middle" value="${x / 2} 0 ${z / 2}"/>
    <xacro:property name="tilt" value="0 ${atan2(x, z)} 0"/>
    <link name="${name}">
      <xacro:cylinder_inertial xyz="${middle}" rpy="${tilt}" mass="${mass}" radius="${radius}" length="${length}"/>
      <xacro:solid xyz="${middle}" rpy="${tilt}" material="shell"><cylinder radius="${0.85 * radius}" length="${length}"/></xacro:solid>
      <xacro:solid xyz="0 0 0" material="servo"><sphere radius="${radius}"/></xacro:solid>
      <xacro:solid xyz="${x} 0 ${z}" material="shell"><sphere radius="${0.85 * radius}"/></xacro:solid>
      <collision>
        <origin xyz="${middle}" rpy="${tilt}"/>
        <geometry><cylinder radius="${radius}" length="${length}"/></geometry>
      </collision>
    </link>
  </xacro:macro>

  <!-- An STS3215 servo stalls at 2.9 N·m and turns freely at 4.7 rad/s, on 12 V. -->
  <xacro:macro name="servo" params="name parent child xyz axis lower upper">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${xyz}"/>
      <axis xyz="${axis}"/>
      <limit lower="${lower}" upper="${upper}" effort="2.9" velocity="4.7"/>
    </joint>
  </xacro:macro>

  <link name="base_link">
    <xacro:cylinder_inertial xyz="0.0388 0 0.017" rpy="0 0 0" mass="0.147" radius="0.04" length="0.034"/>
    <xacro:solid xyz="0.0388 0 0.017" material="servo"><cylinder radius="0.04" length="0.034"/></xacro:solid>
    <xacro:solid xyz="0.0388 0 0.034" material="servo"><sphere radius="0.03"/></xacro:solid>
  </link>
  <xacro:segment name="shoulder_link" x="0.0304" z="0.0542" radius="0.025" mass="0.1"/>
  <xacro:segment name="upper_arm_link" x="0.028" z="0.11257" radius="0.024" mass="0.103"/>
  <xacro:segment name="lower_arm_link" x="0.1349" z="0.0052" radius="0.022" mass="0.104"/>
  <xacro:segment name="wrist_link" x="0.0611" z="0" radius="0.02" mass="0.079"/>
  <xacro:unless value="$(arg gripper)">
    <xacro:segment name="gripper_link" x="0.0811" z="-0.0065" radius="0.017" mass="0.099"/>
  </xacro:unless>
  <xacro:if value="$(arg gripper)">
    <link name="gripper_link">
      <xacro:cylinder_inertial xyz="0.025 0 0" rpy="0 ${pi / 2} 0" mass="0.087" radius="0.02" length="0.06"/>
      <xacro:solid xyz="0.015 0 0.002" rpy="0 ${pi / 2} 0" material="servo"><cylinder radius="0.02" length="0.03"/></xacro:solid>
      <xacro:solid xyz="0.06413 0 -0.0109" material="shell"><box size="0.068 0.012 0.006"/></xacro:solid>
    </link>
    <!-- Its tip meets the fixed finger's at the lower limit. -->
    <link name="moving_jaw_link">
      <xacro:cylinder_inertial xyz="0.0385 0 -0.0059" rpy="0 ${pi / 2 + 0.152} 0" mass="0.012" radius="0.006" length="0.078"/>
      <xacro:solid xyz="0.0385 0 -0.0059" rpy="0 0.152 0" material="shell"><box size="0.078 0.012 0.006"/></xacro:solid>
    </link>
    <xacro:servo name="gripper" parent="gripper_link" child="moving_jaw_link"
                 xyz="0.0234 0 0.0202" axis="0 -1 0" lower="-0.174533" upper="1.74533"/>
  </xacro:if>
  <link name="tool0"/>

  <xacro:servo name="shoulder_pan" parent="base_link" child="shoulder_link"
               xyz="0.03884 0 0.0624" axis="0 0 -1" lower="-1.91986" upper="1.91986"/>
  <xacro:servo name="shoulder_lift" parent="shoulder_link" child="upper_arm_link"
               xyz="0.0304 0 0.0542" axis="0 1 0" lower="-1.74533" upper="1.74533"/>
  <xacro:servo name="elbow_flex" parent="upper_arm_link" child="lower_arm_link"
               xyz="0.028 0 0.11257" axis="0 1 0" lower="-1.69" upper="1.69"/>
  <xacro:servo name="wrist_flex" parent="lower_arm_link" child="wrist_link"
               xyz="0.1349 0 0.0052" axis="0 1 0" lower="-1.65806" upper="1.65806"/>
  <xacro:servo name="wrist_roll" parent="wrist_link" child="gripper_link"
               xyz="0.0611 -0.00018 0" axis="-1 0 0" lower="-2.74385" upper="2.84121"/>
  <joint name="tool0_joint" type="fixed">
    <parent link="gripper_link"/>
    <child link="tool0"/>
    <origin xyz="0.09813 0.00017 -0.0079" rpy="0 ${pi / 2} 0"/>
  </joint>
</robot>
