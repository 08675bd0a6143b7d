"""An arm under ros2_control."""
