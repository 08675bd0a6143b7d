"""Soccer over ROS 2."""
