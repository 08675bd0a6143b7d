"""Formations over ROS 2."""
