"""The node between the agents and the robots, simulated or real: episodes, goals and stops.

It decides nothing. It turns each sensor reading into what each agent may see of it, and passes
their decisions through the task's safety filter as one command, while its `Run` lets robots move.
"""

import time
from typing import Any

from std_msgs.msg import Bool
from std_srvs.srv import SetBool

from marl_ros.compiling import bound
from marl_ros.coordination.agent import TERMINAL
from marl_ros.coordination.scheduler import StepStamp
from marl_ros.ros.interface import interface_for, to_stamp
from marl_ros.ros.nodes.enable_latch import ENABLE, ENABLED, ENABLED_COPIES, ESTOP, EmergencyStop
from marl_ros.ros.nodes.lock_step import LockStep
from marl_ros.ros.nodes.pace import WATCH_EVERY, Pace
from marl_ros.ros.nodes.parameters import TeamNode
from marl_ros.ros.nodes.run_statistics import RunStatistics
from marl_ros.ros.nodes.spinning import steady_timer
from marl_ros.ros.nodes.state_machine import DISABLED_TEXT, GoalState, GoalStatus, Run, State
from marl_ros.ros.nodes.wall_clock import WallClock
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.exclusivity import simulation_nearby
from marl_ros.tasks.scenario import learner_for
from marl_ros.training import loop
from marl_ros.training.trainer import runner

DRAW_EVERY = 1 / 30  # s at least
REST = 5  # steps between random episodes, at a speed that someone may be watching


def _random_episodes(status: GoalStatus) -> None:
    """The channel of the goals that the run sets itself, whose ends only its statistics show."""


class SupervisorNode(TeamNode):
    def __init__(self, name: str = "supervisor", **options: Any) -> None:
        super().__init__(name, **options)
        task, real = self.task, self.parameters.on_hardware
        learner, interface = learner_for(task), interface_for(task)
        self.runner = runner(task, learner, self.parameters.commands, real)
        self.world, hardware = self.runner.world, task.settings.hardware
        patience = hardware.resume_within - hardware.silence(task.period)
        self.run = Run(patience, len(task.agents) if interface.independent else 0)
        self.pace: Pace = (WallClock if real else LockStep)(self, learner)
        self.statistics = RunStatistics(self, self.runner)
        self.user_is_in_charge = False  # the first goal ends the random episodes and their resets
        self.goal_handler = interface.goal_handler(self, task, self.world)
        self.display = interface.display(self, task, self.runner)
        self._begin = bound(loop.begin, self.world)
        # That of the next step. Real robots are called by roll before their first episode.
        self.step_stamp = StepStamp(self.statistics.header.episodes - (not real), 0)
        self._in_random_episode = self._was_moving = self._was_enabled = False
        self._drawn_at = 0.0
        self._announced: dict[str, str | None] = {}
        self._estop = EmergencyStop(self, lambda: self._stop(f"stopped by {ESTOP}; call {ENABLE}"))
        self.create_service(SetBool, ENABLE, self._on_enable)
        self._enabled = self.create_publisher(Bool, ENABLED, qos.LATCHED) if real else None
        self._publish_enabled()
        steady_timer(self, WATCH_EVERY, self._report)
        self.pace.start()

    def close(self) -> None:
        self.run.stop("the run has ended")
        self.pace.halt()
        self._publish_enabled()
        self.statistics.save()

    # A step.

    def step(self) -> None:
        """Called by the pace, with the world's `sensed` up to date."""
        if self.user_is_in_charge:
            self._in_random_episode = False
            self.run.team.end(_random_episodes, GoalState.CANCELED, "")
        elif self.run.team.state == State.IDLE and self._draws_goals:
            if not self._in_random_episode:
                self._next_random_episode()
                return
            self.run.team.submit(_random_episodes, 0, "")
        self.follow_run()
        if not self.run.moving:
            self._draw()
            self.pace.stand()
            return
        if self.goal_handler.start_episode():
            self.step_stamp = StepStamp(self.step_stamp.episode + 1, 0)
        if self.parameters.on_hardware:
            self._play()
        else:
            self.goal_handler.prepare(self._play)

    def next_step_stamp(self) -> StepStamp:
        stamp = self.step_stamp
        self.step_stamp = StepStamp(stamp.episode, stamp.step + 1)
        return stamp

    def begin_episode(self) -> None:
        self._begin(self.parameters.seed, self.step_stamp.episode, self.parameters.learn)

    def _play(self) -> None:
        self.pace.rounds.play(self.next_step_stamp(), self._on_decided)

    def _on_decided(self, phase: int) -> None:
        if phase < TERMINAL:
            if self.user_is_in_charge:
                self.goal_handler.review()
            self.pace.act()
            self._draw()
            return
        self._draw(surely=self.parameters.speed > 0)
        if phase == TERMINAL and self.pace.settles():
            return
        if self._in_random_episode:
            self._in_random_episode = False
            self.run.team.end(_random_episodes, GoalState.SUCCEEDED, "")
            self.follow_run()
            self.statistics.add_episode()
            self.pace.rest(REST)
        else:
            self.goal_handler.conclude()
            self.pace.rest(0)

    @property
    def _draws_goals(self) -> bool:
        """Real robots get random goals only if a number of episodes or steps was asked for."""
        asked = self.parameters
        return bool(not asked.on_hardware or asked.episodes or asked.steps)

    def _next_random_episode(self) -> None:
        asked, done = self.parameters, self.statistics
        if 0 < asked.episodes <= done.episodes or 0 < asked.steps <= done.steps:
            self.pace.finish(self._finish)
            return
        self.step_stamp, self._in_random_episode = StepStamp(self.step_stamp.episode + 1, 0), True
        self.begin_episode()
        self.pace.reset()

    def _finish(self) -> None:
        if not self.finished:
            self.statistics.announce(at_once=True)
        self.finished = True

    def _draw(self, surely: bool = False) -> None:
        now = time.monotonic()
        if self.run.team.state != State.STARTING and (surely or now >= self._drawn_at + DRAW_EVERY):
            self._drawn_at = now
            self.display.draw(self.pace.now(), self.step_stamp.episode)

    # Stops.

    def follow_run(self) -> None:
        """Make the robots do as the run's state says. Called after whatever may have changed it."""
        run, robots = self.run, self.pace.robots
        was_moving, self._was_moving = self._was_moving, run.moving
        was_enabled, self._was_enabled = self._was_enabled, run.team.enabled
        robots.enabled, robots.stopped = run.team.enabled, run.stopped_bases
        if was_moving and not run.moving:
            self.pace.halt()
        if was_moving and run.team.state == State.PAUSED:
            self._announce("stopped")
        if was_enabled and not run.team.enabled:
            self._publish_enabled()
            self.get_logger().warning(run.team.why_off)
            if self.parameters.on_hardware or self.user_is_in_charge:
                self._in_random_episode = False
                self.goal_handler.withdraw()

    def fail_users_goals(self, why: str) -> None:
        for machine in self.run.machines:
            for channel in machine.goals.keys() - {_random_episodes}:
                machine.end(channel, GoalState.FAILED, why)
        self.follow_run()

    def _stop(self, why: str) -> None:
        if not self.run.team.enabled and why != self.run.team.why_off:
            self.get_logger().warning(why)
        self.run.stop(why)
        self.follow_run()

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not request.data:
            self._stop(DISABLED_TEXT)
            response.success, response.message = True, DISABLED_TEXT
            return response
        refusal = simulation_nearby(self) if self.parameters.on_hardware else None
        if self._estop.held:
            refusal = f"{ESTOP} is still true; release it first"
        if refusal or not self.run.enable():
            response.message = f"not enabled: {refusal or self.run.team.hindrance}"
            self.get_logger().warning(response.message)
            return response
        self.follow_run()
        self._publish_enabled()
        hindrances = dict.fromkeys(filter(None, (one.hindrance for one in self.run.machines)))
        response.success, response.message = True, "; but ".join(["enabled", *hindrances])
        self.get_logger().info(response.message)
        return response

    def _publish_enabled(self) -> None:
        if self._enabled:
            for _ in range(ENABLED_COPIES):
                self._enabled.publish(Bool(data=self.run.team.enabled))

    # What the user is told.

    def _announce(self, verb: str) -> None:
        """Log each change in what is wrong with the team, or with one base alone."""
        team = self.run.team
        if verb == "stopped" or self._announced.get("", "") != team.trouble:
            self._announced[""] = team.trouble
            if team.trouble:
                self.get_logger().warning(f"{verb}: {team.trouble}")
            elif self.parameters.on_hardware:
                for line in self.pace.robots.whereabouts() if not team.enabled else ():
                    self.get_logger().info(line)
                self.get_logger().info(f"ready, and {team.hindrance or 'enabled'}")
        for name, base in zip(self.task.agents, self.run.bases, strict=False):
            news = base.hindrance if team.may_move else None
            if news and news != self._announced.get(name):
                self.get_logger().warning(f"{name} alone is stopped: {news}")
            self._announced[name] = news

    def _report(self) -> None:
        self._announce("waiting")
        hindrances = (machine.hindrance for machine in self.run.machines)
        trouble = next(filter(None, hindrances), self.pace.waiting_for)
        state = State.MOVING if self.run.moving else self.run.team.state
        self.statistics.publish(to_stamp(self.pace.now()), state.name.lower(), trouble)
