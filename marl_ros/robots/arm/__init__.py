"""A serial arm: its kinematics, collision model and safety filter."""
