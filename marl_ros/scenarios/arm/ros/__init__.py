"""The arm over ROS 2."""
