"""Pick and place over ROS 2."""
