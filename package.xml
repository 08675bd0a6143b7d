<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>marl_ros</name>
  <version>0.2.0</version>
  <description>Multi-agent reinforcement learning over ROS 2 coordination graphs</description>
  <maintainer email="maintainers@marl-ros.example">marl_ros maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend version_gte="3.4.0">launch</exec_depend>
  <exec_depend version_gte="0.26.0">launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend version_gte="7.1.6">rclpy</exec_depend>
  <exec_depend>rmw_fastrtps_cpp</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>urdfdom_py</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <exec_depend version_gte="2.0.0">xacro</exec_depend>

  <!-- Recording also needs mcap, from PyPI, which has no rosdep key. -->
  <exec_depend>python3-collada</exec_depend>
  <exec_depend version_gte="3.6">python3-matplotlib</exec_depend>
  <exec_depend version_gte="0.62" version_lt="0.69">python3-numba</exec_depend>
  <exec_depend version_gte="1.26">python3-numpy</exec_depend>
  <exec_depend version_gte="10.1">python3-pil</exec_depend>
  <exec_depend version_gte="3.2.6">python3-pybullet-pip</exec_depend>
  <exec_depend version_gte="2.6">python3-pydantic</exec_depend>
  <exec_depend version_gte="13">python3-rich</exec_depend>
  <exec_depend version_gte="1.11">python3-scipy</exec_depend>
  <exec_depend version_gte="0.4.2">python3-transforms3d</exec_depend>
  <exec_depend version_gte="4">python3-trimesh-pip</exec_depend>
  <exec_depend version_gte="0.19">python3-typer</exec_depend>
  <exec_depend version_gte="6">python3-yaml</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
