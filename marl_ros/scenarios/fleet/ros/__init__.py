"""The fleet over ROS 2."""
