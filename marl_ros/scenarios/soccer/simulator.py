"""A match in PyBullet: wheeled players, a rolling ball and walls, with real contacts.

The kicker is an impulse on the ball, and the roller a limited pull on a ball in the mouth.
"""

import numpy as np
from numpy.typing import NDArray

from marl_ros.physics.bases import Bases
from marl_ros.physics.bullet import Bullet
from marl_ros.physics.simulator import Simulator
from marl_ros.scenarios.soccer.contacts import SUBSTEP
from marl_ros.scenarios.soccer.model import DRAG, kicked, may_reach, roller_push
from marl_ros.scenarios.soccer.pitch import BALL_RADIUS, BASE, MOUTH_DEPTH, PERIOD, TOUCH
from marl_ros.scenarios.soccer.task import Soccer, scoreline
from marl_ros.scenarios.soccer.world import SoccerWorld

SOLVER_ITERATIONS = 12  # the wheels' speeds have converged by then
SEEN_RADIUS = 0.055  # m: pictures show the ball this large, or it would be five pixels
WALL_RESTITUTION, PLAYER_RESTITUTION, BALL_FRICTION = 0.9, 0.4, 2.0


class SoccerSimulator(Simulator):
    def __init__(self, task: Soccer, world: SoccerWorld, gui: bool = False) -> None:
        self.world, self.bodies, self.pitch = world, world.game.bodies, task.pitch
        self.bullet = bullet = Bullet(PERIOD, gui, SUBSTEP)
        bullet.setPhysicsEngineParameter(numSolverIterations=SOLVER_ITERATIONS)
        models = task.models()
        models["ball"].links[0].visuals[0].geometry.radius = SEEN_RADIUS
        urdf = {name: model.to_xml_string() for name, model in models.items()}
        self.players = Bases(bullet, [urdf[name] for name in task.agents], BASE)
        for body in self.players.bodies:
            bullet.changeDynamics(body, -1, restitution=PLAYER_RESTITUTION)
        walls = bullet.load(urdf["pitch"], useFixedBase=True)
        bullet.changeDynamics(walls, -1, lateralFriction=0, restitution=WALL_RESTITUTION)
        self.ball = bullet.load(urdf["ball"])
        bullet.changeDynamics(self.ball, -1, lateralFriction=BALL_FRICTION, restitution=1)
        bullet.changeDynamics(self.ball, -1, linearDamping=DRAG, angularDamping=0)
        bullet.resetDebugVisualizerCamera(2 * self.pitch.half_length, 0, -55, (0, 0, 0))

    def reset(self) -> None:
        self._put_ball(0, 0, 20)  # out of the way, and out of its old contacts
        self.players.reset(self.bodies.robots)
        self._put_ball(*self.bodies.ball)
        self._roll(complex(*self.bodies.rolling))

    def step(self) -> None:
        bullet, bodies = self.bullet, self.bodies
        self.players.drive(bodies.drives)
        if bodies.kicks.any() and (kick := kicked(bodies)):
            self._roll(kick)
        ball, ball_speed = complex(*bodies.ball), abs(self._ball_velocity())
        rollers = [
            body
            for body, robot, kick in zip(
                self.players.bodies, bodies.robots.tolist(), bodies.kicks.tolist(), strict=True
            )
            if not kick and may_reach(robot, ball, ball_speed)
        ]
        for _ in range(bullet.substeps):
            if rollers:
                self._pull(rollers)
            bullet.stepSimulation()
        if bodies.placement[0]:
            self._put_ball(*bodies.placement[1:])
        self.players.read(bodies.robots)
        bodies.ball[:] = bullet.getBasePositionAndOrientation(self.ball)[0][:2]

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        distance = max(2.8 * self.pitch.half_length, 3.8 * self.pitch.half_width)
        return self.bullet.photograph((0, -0.05, 0), distance, 0, -68, (width, height))

    def caption(self) -> str:
        return scoreline(self.world)

    def close(self) -> None:
        self.bullet.close()

    def _pull(self, rollers: list[int]) -> None:
        bullet, push = self.bullet, 0j
        ball = complex(*bullet.getBasePositionAndOrientation(self.ball)[0][:2])
        for body in rollers:
            (x, y, _), (_, _, z, w) = bullet.getBasePositionAndOrientation(body)
            facing = complex(w, z) ** 2
            offset = ball - complex(x, y) + facing * self.players.centre_ahead
            if abs(offset) < TOUCH + MOUTH_DEPTH:
                (along_x, along_y, _), (_, _, turn) = bullet.getBaseVelocity(body)
                speed = along_x * facing.real + along_y * facing.imag
                push += roller_push(offset, facing, speed, turn, self._ball_velocity())
        if push:
            self._roll(self._ball_velocity() + push)

    def _ball_velocity(self) -> complex:
        return complex(*self.bullet.getBaseVelocity(self.ball)[0][:2])

    def _roll(self, velocity: complex) -> None:
        """Give the ball a velocity, and the spin that goes with it."""
        spin = 1j * velocity / BALL_RADIUS
        self.bullet.resetBaseVelocity(
            self.ball, (velocity.real, velocity.imag, 0), (spin.real, spin.imag, 0)
        )

    def _put_ball(self, x: float, y: float, z: float = BALL_RADIUS) -> None:
        self.bullet.move(self.ball, (x, y, z))
