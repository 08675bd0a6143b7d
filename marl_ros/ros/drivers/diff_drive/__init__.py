"""Differential-drive bases: the driver, and the guard that runs on each robot."""
