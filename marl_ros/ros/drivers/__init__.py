"""Real robots: the nodes on wall time, and a driver for each kind of robot."""
