"""`BasesBench` with drifting wheels, where only an emulated AMCL says where the bases are."""

import numpy as np

from emulators.offline import BasesBench
from emulators.sensors import Amcl
from marl_ros.robots.bases import X, Y

RELIABLY = 100  # copies of a message, of which one will arrive


class LocalisedBench(BasesBench):
    def __init__(self, agents, seed=0, drift=0.02, **network):
        """One wheel of each base is `drift` smaller than its odometry takes it to be."""
        super().__init__(agents, seed, starts={}, localisation=True, **network)
        self.amcls = [Amcl(100 * seed + robot) for robot in range(len(self.bases))]
        self.start_yaws = [base.pose[1] for base in self.bases]
        self.errors, self.shift = [], 0j  # the latter is added to the first robot's fixes
        for robot, base in enumerate(self.bases):
            base.radii[robot % 2] = 1 - drift

    def physics(self):
        super().physics()
        for robot, (base, amcl) in enumerate(zip(self.bases, self.amcls, strict=True)):
            for then, where, yaw in amcl.due(base, self.now):
                fix = where + self.shift * (robot == 0), yaw, [amcl.variance] * 3, then
                self.up.send(
                    self.now, lambda k=robot, f=fix: self.team.bases[k].fix(*f, self.now), RELIABLY
                )

    def send(self):
        """Also notes how far each robot truly is from its place, and from its estimate."""
        super().send()
        world, truth = self.world, np.array([base.pose[0] for base in self.bases])
        if world.episode["formed"][0]:
            frame = world.virtual_leader.frame[0]
            places = frame["origin"] + frame["axis"] * world.assignment.slots["offset"]
            taken = world.sensed[:, X] + 1j * world.sensed[:, Y]
            self.errors.append([np.abs(truth - places), np.abs(truth - taken)])
