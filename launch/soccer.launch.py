"""A soccer match whose players are nodes, on PyBullet, with RViz."""

from marl_ros.ros.bringup.launching import description


def generate_launch_description():
    return description(
        "soccer",
        players="How many players a side, from 1 to 5.",
        opponent="scripted, rush, counter or random.",
        opponent_policy="A checkpoint that plays the opponents instead.",
        game="match, keepaway, or a skill's drill.",
        match_seconds="How long a match lasts.",
    )
