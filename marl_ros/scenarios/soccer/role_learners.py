"""The task-independent learners on soccer: they choose roles, and the script does the rest.

Those learners take one action a step from one table, which in soccer is the role. The skills, the
play with the ball and the roles' places are the scripted team's, so a match against that team
measures the choice of roles alone. The home players form a chain, by their numbers.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Floats, Ints, Record, Records
from marl_ros.compiling import kernels
from marl_ros.coordination.agent import NOBODY, AgentSpec, Learner, Mailboxes, Team
from marl_ros.coordination.learners import LEARNERS
from marl_ros.coordination.learners.loading import learner_class
from marl_ros.coordination.settings import TeamSettings
from marl_ros.errors import InputError
from marl_ros.learning.randomness import streams
from marl_ros.robots.plane import length, point
from marl_ros.scenarios.soccer.features import possession_feature
from marl_ros.scenarios.soccer.learner import STYLES, away_kind, away_style
from marl_ros.scenarios.soccer.pitch import MOST_PLAYERS, Pitch
from marl_ros.scenarios.soccer.player import LEARNS, RANDOM
from marl_ros.scenarios.soccer.scripts import Passing, Style, play_randomly, play_scripted
from marl_ros.scenarios.soccer.settings import SoccerSettings
from marl_ros.scenarios.soccer.sight import ROLES, own_place, place_in_team

FEATURES = (
    "place",  # nearest the ball, or its rank by depth among the rest
    "possession",
    "ball_x",
    "ball_range",
)


@kernels
class RoleTaker(NamedTuple):
    pitch: Pitch
    style: Style
    passing: Passing

    def describe(self, sight: Record, commands: Records, features: Floats) -> None:
        features[0] = (place_in_team(sight) + 0.5) / MOST_PLAYERS
        features[1] = possession_feature(sight)
        features[2] = 0.5 + 0.5 * sight.ball[0] / self.pitch.half_length
        features[3] = length(point(sight.ball) - own_place(sight)) / self.pitch.half_length

    def act(self, sight: Record, commands: Records, action: int, control: Floats) -> None:
        play_scripted(self.pitch, self.style, self.passing, sight, action, control)

    def brief(
        self,
        sight: Record,
        commands: Records,
        action: int,
        port: int,
        context: Floats,
        features: Floats,
    ) -> None:
        context[0] = action


@kernels
class Sides(NamedTuple):
    home: Team  # has a row for every player, of which the opponents' lie idle
    away: RoleTaker
    kinds: Ints
    dice: Ints  # [agent]: a random player's stream

    def sweep(self, mailboxes: Mailboxes, row: int, sweep: int) -> None:
        decision, away = mailboxes.decisions[row], self.away
        if self.kinds[row] == LEARNS:
            self.home.sweep(mailboxes, row, sweep)
        elif sweep == 0:
            decision.followed, sight = NOBODY, mailboxes.percepts[row].sight
            if self.kinds[row] == RANDOM:
                play_randomly(self.dice[row], decision.control)
            else:
                play_scripted(away.pitch, away.style, away.passing, sight, NOBODY, decision.control)


class OnRoles(Learner):
    """The shared learner that the scenario names, with the settings of `role_learning`."""

    settings: SoccerSettings

    def __init__(self, spec: AgentSpec, names: Sequence[str], settings: TeamSettings) -> None:
        super().__init__(spec, names, settings)
        own = self.settings
        if own.game != "match":
            raise InputError(
                f"learner: '{own.learner}' learns roles, and game: {own.game} has none"
            )
        if own.opponent_policy:
            raise InputError(
                f"opponent_policy: '{own.learner}' plays one side only; self-play needs 'commands'"
            )
        self.body = RoleTaker(own.pitch.pitch(), STYLES["scripted"], own.scripted_passing.passing())
        on_roles = {
            "learning": own.role_learning,
            "grids": own.role_learning.grids,
            "commands": own.commands.model_copy(update={"grids": []}),  # those are for plays
        }
        self.shared = shared = learner_class(own.learner, LEARNERS)(
            replace(spec, body=self.body, features=FEATURES, actions=len(ROLES)),
            names[: own.players],
            own.model_copy(update=on_roles),
        )
        self.sweeps, self.decides_in, self.indices = (
            shared.sweeps,
            shared.decides_in,
            shared.indices,
        )
        self.command, self.evaluation = shared.command, shared.evaluation
        self.optional = shared.optional

    def team(self, agents: Sequence[int], seed: int, learns: bool, explores: bool) -> Sides:
        settings = self.settings
        return Sides(
            self.shared.team([k % settings.players for k in agents], seed, learns, explores),
            self.body._replace(style=away_style(settings)),
            np.where(np.array(agents) < settings.players, LEARNS, away_kind(settings)),
            streams(seed, len(self.names))[list(agents)],
        )

    def state_dict(self, team: Sides, row: int) -> Mapping[str, NDArray[Any]]:
        known = self.shared.state_dict(team.home, row)
        return (
            known
            if team.kinds[row] == LEARNS
            else {"steps": known["steps"], "stream": team.dice[row]}
        )
