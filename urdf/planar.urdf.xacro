<?xml version="1.0"?>
<!-- A chain of equal segments that turn in one plane, 5 cm above the table. At zero it points along x. -->
<robot name="planar" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="segments" default="5"/>
  <xacro:property name="segments" value="$(arg segments)"/>
  <xacro:property name="length" value="0.1"/>

  <xacro:macro name="segments_from" params="k parent origin">
    <link name="segment_${k}">
      <collision>
        <origin xyz="${length / 2} 0 0" rpy="0 ${pi / 2} 0"/>
        <geometry><cylinder radius="${0.03 * segments * length}" length="${length}"/></geometry>
      </collision>
    </link>
    <joint name="joint_${k}" type="revolute">
      <parent link="${parent}"/>
      <child link="segment_${k}"/>
      <origin xyz="${origin}"/>
      <axis xyz="0 0 1"/>
      <limit lower="-2" upper="2" effort="3" velocity="4"/>
    </joint>
    <xacro:if value="${k &lt; segments}">
      <xacro:segments_from k="${k + 1}" parent="segment_${k}" origin="${length} 0 0"/>
    </xacro:if>
  </xacro:macro>

  <link name="base_link"/>
  <xacro:segments_from k="1" parent="base_link" origin="0 0 0.05"/>
  <link name="tool0"/>
  <joint name="tool0_joint" type="fixed">
    <parent link="segment_${segments}"/>
    <child link="tool0"/>
    <origin xyz="${length} 0 0"/>
  </joint>
</robot>
