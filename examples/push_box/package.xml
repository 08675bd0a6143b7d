<?xml version="1.0"?>
<package format="3">
  <name>push_box</name>
  <version>0.1.0</version>
  <description>Three Burgers push a box to a goal</description>
  <maintainer email="you@example.com">Your name</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>marl_ros</exec_depend>
  <export><build_type>ament_python</build_type></export>
</package>
