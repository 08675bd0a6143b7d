"""The layered learner: blank tables for soccer's players, and what a checkpoint keeps of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import record
from marl_ros.coordination import roles
from marl_ros.coordination.agent import AgentSpec, Learner
from marl_ros.coordination.settings import TeamSettings
from marl_ros.learning import td
from marl_ros.learning.randomness import streams
from marl_ros.learning.tiles import blank_tables, coding
from marl_ros.scenarios.soccer import (
    actor,
    actor_critic,
    critic,
    options,
    player,
    role_policy,
    skills,
    tactics,
)
from marl_ros.scenarios.soccer.pitch import MOST_PLAYERS
from marl_ros.scenarios.soccer.player import Players
from marl_ros.scenarios.soccer.scripts import Style
from marl_ros.scenarios.soccer.settings import SoccerSettings
from marl_ros.scenarios.soccer.sight import ROLES, SIGHT, SKILLS

STREAMS = len(SKILLS) + 2  # a player's: one for each skill, for its choices and for its roles
STYLES = {
    "scripted": Style(2, False, 2.2, 0.0, 0.3, 0.7, 0.8),
    "rush": Style(2, True, 10.0, 0.0, 2.0, 0.3, 0.8),  # never passes, and shoots on sight
    "counter": Style(1, False, 1.3, 0.0, 2.0, 0.25, 0.8),  # sits deep, and breaks alone
}


def away_style(settings: SoccerSettings) -> Style:
    return STYLES.get(settings.opponent, STYLES["scripted"])


def away_kind(settings: SoccerSettings) -> int:
    """The opponents of a drill or of keepaway are always scripted."""
    if settings.game != "match":
        return player.SCRIPTED
    if settings.opponent_policy:
        return player.RIVAL
    return player.RANDOM if settings.opponent == "random" else player.SCRIPTED


class Layered(Learner):
    sweeps = 2
    decides_in = 0
    command = tactics.COMMAND
    evaluation = tactics.EVALUATION
    settings: SoccerSettings

    def __init__(self, spec: AgentSpec, names: Sequence[str], settings: TeamSettings) -> None:
        super().__init__(spec, names, settings)
        own = self.settings
        self.skill_coding = coding(skills.FEATURES, own.grids)
        self.choice_coding = coding(actor.FEATURES, [*own.commands.grids, *own.choices.grids])
        self.critic_coding = coding(critic.FEATURES, own.critic.grids)
        self.betas = own.commands.betas(names, "commands")

    def team(self, agents: Sequence[int], seed: int, learns: bool, explores: bool) -> Players:
        settings, at_home = self.settings, np.array(agents) < self.settings.players
        team = Players(
            pitch=settings.pitch.pitch(),
            style=away_style(settings),
            kinds=np.where(at_home, player.LEARNS, away_kind(settings)),
            betas=self.betas[list(agents)],
            skills=self._skills(len(agents), learns, explores),
            tactics=self._tactics(at_home, learns, explores),
            role_policy=self._role_policy(at_home, learns, explores),
        )
        own = streams(seed, len(self.names) * STREAMS).reshape(-1, STREAMS, 1)[list(agents)]
        team.skills.learner_states["stream"] = own[:, : len(SKILLS)]
        team.tactics.actors.memories["stream"], team.role_policy.learner_states["stream"] = (
            own[:, -2],
            own[:, -1],
        )
        return team

    def _skills(self, count: int, learns: bool, explores: bool) -> skills.Skills:
        learning, (tilings, rows) = self.settings.learning, self.skill_coding
        features = (np.float32, (len(skills.FEATURES),))
        state = td.learner_state_type(len(tilings), skills.ACTIONS, features=features)
        shape = count, len(SKILLS), rows, skills.ACTIONS
        return skills.Skills(
            td.rule(learning, learns, explores),
            tilings,
            np.zeros(shape[:2], state),
            blank_tables(shape, learning.initial_value / len(tilings)),
        )

    def _tactics(self, at_home: NDArray[np.bool_], learns: bool, explores: bool) -> tactics.Tactics:
        settings, count = self.settings, len(at_home)
        tacticians = np.zeros(count, tactics.TACTICIAN)
        tacticians["learns"] = at_home & learns
        tacticians["passes_by_script"] = at_home & (settings.passing == "scripted")
        tacticians["stands_by_script"] = at_home & (settings.positions == "scripted")

        (tilings, rows), choosing = self.choice_coding, settings.choices
        for_plays = sum(grid.layers for grid in settings.commands.grids)
        most_tilings = max(for_plays, len(tilings) - for_plays)
        gamma_lambda = settings.critic.discount * choosing.trace_decay
        actors = actor.Actors(
            rule=actor_critic.Actor(
                explores,
                choosing.step_size,
                td.Decay(**choosing.entropy.model_dump()),
                gamma_lambda,
            ),
            play_tilings=tilings[:for_plays],
            place_tilings=tilings[for_plays:],
            memories=np.zeros(count, actor_critic.memory_type(options.MOST_OPTIONS, most_tilings)),
            options=np.zeros((count, options.MOST_OPTIONS), options.OPTION),
            features=np.zeros((count, len(actor.FEATURES)), np.float32),
            tables=blank_tables((count, 2, options.KINDS, rows, 2)),
        )

        tilings, rows = self.critic_coding
        state, features = (
            td.learner_state_type(len(tilings), 1),
            (np.float32, (len(critic.FEATURES),)),
        )
        critics = critic.Critics(
            td.rule(settings.critic.learning(), learns, explores),
            tilings,
            np.zeros((count, 2), state),
            blank_tables((count, 2, rows, 1)),
            np.zeros(1, record(sight=SIGHT, features=features, tiles=state["tiles"])),
        )
        passing = settings.scripted_passing.passing()
        influence = td.Decay(**choosing.influence.model_dump())
        return tactics.Tactics(
            settings.pitch.pitch(), passing, influence, tacticians, actors, critics
        )

    def _role_policy(
        self, at_home: NDArray[np.bool_], learns: bool, explores: bool
    ) -> role_policy.RolePolicy:
        settings, learner_states = self.settings, np.zeros(len(at_home), role_policy.LEARNER_STATE)
        learned = role_policy.LEARNING if explores else role_policy.LEARNED
        method = {"learned": learned, "fixed": role_policy.FIXED, "random": role_policy.RANDOM}
        learner_states["method"] = np.where(at_home, method[settings.roles], role_policy.LEARNED)
        return role_policy.RolePolicy(
            settings.upc.upc(),
            learns,
            np.resize([ROLES.index(role) for role in settings.fixed_roles] or 0, MOST_PLAYERS),
            learner_states,
            roles.blank_estimates(len(at_home), role_policy.SITUATIONS, len(ROLES)),
        )

    def state_dict(self, team: Players, row: int) -> Mapping[str, NDArray[Any]]:
        kept = {
            "steps": team.skills.learner_states["steps"][row],
            "stream": team.role_policy.learner_states["stream"][row],
        }
        if team.kinds[row] in (player.SCRIPTED, player.RANDOM):
            return kept
        return kept | {
            "skills": team.skills.tables[row],
            "skill_streams": team.skills.learner_states["stream"][row],
            "choices": team.tactics.actors.tables[row].swapaxes(1, 2),
            "choice_stream": team.tactics.actors.memories["stream"][row],
            "critics": team.tactics.critics.tables[row],
            "critic_steps": team.tactics.critics.learner_states["steps"][row],
            "roles": team.role_policy.estimates[row],
        }


class LayeredAlone(Layered):
    """The same players on a graph without edges, who therefore never pass."""

    uses_graph = False
