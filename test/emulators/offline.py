"""The drivers' logic on the emulators' mechanics, in emulated time and with no ROS traffic.

It is the product's own state machine, plausibility layer, setpoints, safety filter and agents. Only
the topics are replaced: by a link that delays and loses messages, and by faults in the readings.
"""

import heapq
import itertools
import math
import random

import numpy as np

from emulators.chassis import MOCAP_NOISE, Chassis
from emulators.mechanics import COUNT, Interpolator, Mechanics
from marl_ros.compiling import bound
from marl_ros.coordination.agent import TERMINAL
from marl_ros.robots.bases import yaw
from marl_ros.ros.drivers.diff_drive.team import Team
from marl_ros.ros.drivers.ros2_control.driver import BRAKING_LEAD, RAMP_POINTS
from marl_ros.ros.drivers.servo_arm import ServoArm
from marl_ros.ros.nodes.state_machine import GoalState, Run, State
from marl_ros.ros.nodes.wall_clock import SETTLING
from marl_ros.ros.transport.messages import COPIES
from marl_ros.tasks.scenario import learner_for
from marl_ros.training import loop
from marl_ros.training.evaluation import rollout
from marl_ros.training.trainer import runner


class Agents:
    """A policy on a task's world for real robots."""

    def __init__(self, task, policy):
        real = runner(task, learner_for(task), real=True)
        self.task, self.world = task, real.world
        classical = real.world if policy == "baseline" else None
        playing = rollout(task, policy, 0)._replace(runner=real, classical=classical)
        self.step = bound(loop.step, playing)
        self.begin = bound(loop.begin, self.world)


class Link:
    """Delivers in order, after `delay` give or take a half."""

    def __init__(self, chance, delay=0.002, loss=0.0):
        self._chance, self.delay, self.loss = chance, delay, loss
        self._queue, self._order, self._last = [], itertools.count(), 0.0

    def send(self, now, deliver, copies=1):
        if self._chance.random() >= self.loss**copies:
            self._last = max(self._last, now + self.delay * self._chance.uniform(0.5, 1.5))
            heapq.heappush(self._queue, (self._last, next(self._order), deliver))

    def flush(self, now):
        while self._queue and self._queue[0][0] <= now:
            heapq.heappop(self._queue)[2]()


class Bench:
    """`fault` gets each true reading and the time, and returns the readings that are sent."""

    tick = 0.01  # s

    def __init__(self, agents, seed, delay, loss, independent=0):
        self.agents, self.world, self.chance = agents, agents.world, random.Random(seed)
        self.up, self.down = Link(self.chance, delay, loss), Link(self.chance, delay, loss)
        self.now, self._ticks, self._ticks_a_step = 1.0, 0, round(agents.task.period / self.tick)
        hardware = agents.task.settings.hardware
        self.run = Run(hardware.resume_within - hardware.silence(agents.task.period), independent)
        self.statuses, self.pauses = [], 0
        self.fault = lambda reading, now: [reading]
        self._report, self._was_moving, self._rest = self.statuses.append, False, 0

    @property
    def cause(self):
        """Why the run is not enabled, if it is not."""
        return None if self.run.team.enabled else self.run.team.hindrance

    def enable(self):
        self.wait(0.5)
        return self.run.enable()

    def set_off(self, seed, episode):
        """Towards the goal of one of `eval`'s episodes, from wherever the robots are."""
        self.agents.begin(seed, episode, False)
        self._has_settled = False
        return self.run.team.submit(self._report, episode, "going")

    def finish(self, each_tick=lambda: None):
        while self.run.team.goals:
            self.advance()
            each_tick()
        return self.statuses[-1]

    def wait(self, seconds, each_tick=lambda: None):
        for _ in range(round(seconds / self.tick)):
            self.advance()
            each_tick()

    def advance(self):
        self.now, self._ticks = self.now + self.tick, self._ticks + 1
        self.down.flush(self.now)
        self.physics()
        self.up.flush(self.now + self.tick / 2)
        self.run.observe(self.troubles(), self.now)
        if self._was_moving and not self.run.moving:
            self.pauses += self.run.team.state == State.PAUSED
            self.halt()
        self._was_moving = self.run.moving
        if self._ticks % self._ticks_a_step == 0:
            self.read()
            self._rest -= 1
            if self.run.moving and self._rest < 0:
                self._step()

    def _step(self):
        phase = self.agents.step()
        if phase < TERMINAL:
            self._has_settled = False
            self.send()
        elif phase == TERMINAL and not self._has_settled:
            self._rest, self._has_settled = SETTLING, True
        else:
            end = GoalState.SUCCEEDED if phase == TERMINAL else GoalState.FAILED
            self.run.team.end(self._report, end, "the episode has ended")


class ArmBench(Bench):
    """An arm under ros2_control. Commands are reliable, so a lost one only comes late."""

    def __init__(self, agents, seed=0, start=None, forward=False, noise=0, delay=0.002, loss=0.0):
        super().__init__(agents, seed, delay, loss)
        self.down.loss, self._loss, self._forward, self._noise = 0.0, loss, forward, noise
        self.mechanics, self._count = Mechanics(self.now), len(agents.task.model.names)
        if start is not None:
            self.mechanics.angles[: self._count] = map(float, start)
        self.controller = Interpolator(self.mechanics)
        self.arm = ServoArm(agents.task, agents.task.model.names, BRAKING_LEAD)
        self.obeys, self.largest_command = True, 0.0  # from the true joints
        self._ramp = []

    @property
    def truth(self):
        return np.array(self.mechanics.angles[: self._count])

    def physics(self):
        if self._ramp and self._ramp[0][0] <= self.now:
            point = self._ramp.pop(0)[1]
            self._command(lambda: self._jump_to(point))
        self.mechanics.advance(self.now, self.controller.sample(self.now + self.tick))
        counts = self.mechanics.counts()[: self._count]
        noisy = [(n + round(self.chance.gauss(0, self._noise))) * COUNT for n in counts]
        for k, reading in enumerate(self.fault(noisy, self.now)):
            finite = [(j, at) for j, at in enumerate(reading) if math.isfinite(at)]
            self.up.send(self.now, lambda r=finite, stamp=self.now + k * 1e-4: self._take(r, stamp))
        self._move(self.arm.ease(self.now))

    def troubles(self):
        return self.arm.troubles(self.now)

    def read(self):
        self.world.sensed[:] = self.arm.resting(self.now)

    def send(self):
        self._move(self.arm.move(self.world.command - self.world.sensed, self.now))

    def halt(self):
        self._move(self.arm.halt(self.now))

    def _take(self, reading, stamp):
        self.arm.take(reading, stamp, self.now, self.run.team.enabled)

    def _move(self, ramp):
        if ramp is None:
            return
        self.largest_command = max(self.largest_command, np.abs(ramp.end - self.truth).max())
        if not self._forward:
            self._command(lambda: self._follow(ramp))
            return
        interval = self.agents.task.period / RAMP_POINTS
        start = self.controller.setpoints[: self._count] if ramp.start is None else ramp.start
        points = np.linspace(start, ramp.end, max(round(ramp.seconds / interval), 1) + 1)[1:]
        self._ramp = [(self.now + k * interval, point) for k, point in enumerate(points)]

    def _command(self, obey):
        if self.obeys:
            resent = self.down.delay * 2 * (self.chance.random() < self._loss)
            self.down.send(self.now + resent, obey)

    def _whole(self, positions):
        return [*positions.tolist(), *self.controller.setpoints[self._count :]]

    def _jump_to(self, positions):
        self.controller.setpoints = self._whole(positions)

    def _follow(self, ramp):
        points = [(self.now + ramp.seconds, self._whole(ramp.end))]
        first = [] if ramp.start is None else [(self.now, self._whole(ramp.start))]
        self.controller.follow(self.now, first + points, range(self._count))


class BasesBench(Bench):
    """TurtleBots with guards, at an episode's starts. A reading is (robot, x, y, yaw, v, ω)."""

    tick = 0.025
    GUARD_TIMEOUT = 0.25  # s

    def __init__(self, agents, seed=0, mocap=False, slip=0.0, delay=0.002, loss=0.0, **options):
        super().__init__(agents, seed, delay, loss, options.pop("independent", 0))
        task, self._mocap = agents.task, mocap
        agents.begin(seed, 0, False)
        rows = zip(task.agents, self.world.sensed, strict=True)
        starts = {name: (*row[:2].tolist(), yaw(row)) for name, row in rows}
        self.bases = [Chassis(name, start, "turtlebot3") for name, start in starts.items()]
        for base in self.bases:
            base.radii = [radius * (1 - self.chance.uniform(0, slip)) for radius in base.radii]
        places = {"mocap": dict.fromkeys(starts, "pose")} if mocap else {"starts": starts}
        hardware = task.settings.hardware.model_copy(update=places | options)
        placed = type(task)(task.settings.model_copy(update={"hardware": hardware}))
        self.team, self._commanded_at = Team(placed, task.agents), [0.0] * len(starts)

    @property
    def closest(self):
        """The least true distance between two robots' middles."""
        return min(abs(a.pose[0] - b.pose[0]) for a, b in itertools.combinations(self.bases, 2))

    def physics(self):
        for robot, base in enumerate(self.bases):
            if self.now - self._commanded_at[robot] > self.GUARD_TIMEOUT:
                self._obey(robot, (0.0, 0.0))
            base.advance(self.now, self.tick)
            if self._mocap:
                pose = [self.chance.gauss(value, MOCAP_NOISE) for value in base.truth()[:3]]
                self._sense([robot, *pose, 0.0, 0.0])
            elif (self._ticks + robot) % 2 == 0:
                where, angle = base.odometry
                self._sense([robot, where.real, where.imag, angle, *base.velocity()])

    def troubles(self):
        return list(self.team.troubles(self.now))

    def read(self):
        self.team.read(self.world.sensed, self.now)

    def send(self):
        velocities = self.team.drive(self.world.command, self.now, self.run.stopped_bases)
        for robot, velocity in enumerate(velocities):
            self.down.send(self.now, lambda k=robot, v=velocity: self._obey(k, v), COPIES)

    def halt(self):
        self.world.command[:] = 0
        self.send()

    def _obey(self, robot, velocity):
        self._commanded_at[robot] = self.now
        self.bases[robot].command(self.now, *velocity)

    def _sense(self, true_reading):
        for robot, x, y, angle, *velocity in self.fault(true_reading, self.now):
            row = x, y, math.sin(angle / 2), math.cos(angle / 2), *velocity
            self.up.send(self.now, lambda k=robot, r=row, at=self.now: self._take(k, r, at))

    def _take(self, robot, row, stamp):
        self.team.locators[robot].take(row, stamp, self.now, self.run.team.enabled)
