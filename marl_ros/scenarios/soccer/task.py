"""Soccer as a task."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from marl_ros.arrays import Records
from marl_ros.coordination.agent import AgentSpec, Learner
from marl_ros.coordination.learners import LEARNERS
from marl_ros.errors import InputError
from marl_ros.files import shipped
from marl_ros.intervals import mean_and_margin
from marl_ros.robots.urdf import read_urdf
from marl_ros.scenarios.soccer import flat, player
from marl_ros.scenarios.soccer.game import OUTCOME, STATE, Game
from marl_ros.scenarios.soccer.learner import STYLES, Layered, LayeredAlone, away_kind, away_style
from marl_ros.scenarios.soccer.model import blank_bodies
from marl_ros.scenarios.soccer.pitch import BASE, MOST_PLAYERS, PERIOD
from marl_ros.scenarios.soccer.role_learners import OnRoles
from marl_ros.scenarios.soccer.settings import SoccerSettings
from marl_ros.scenarios.soccer.sight import (
    CONTROL_SIZE,
    GAMES,
    KEEPAWAY,
    MATCH,
    SCRIMMAGE,
    SIGHT,
    SKILLS,
)
from marl_ros.scenarios.soccer.world import Rules, Scripts, SoccerWorld
from marl_ros.tasks.task import Task

TEAMS = {"blue": "0.15 0.4 0.95 1", "yellow": "1 0.85 0.1 1"}  # home and away, and their shirts
# The default policy is trained with these, whatever it is then tested with.
TRAINED_WITH = {
    "game": "match",
    "match_seconds": 60.0,
    "opponent": "scripted",
    "opponent_policy": None,
    "roles": "learned",
    "fixed_roles": [],
    "passing": "learned",
    "positions": "learned",
}


class Soccer(Task[SoccerSettings]):
    name = "soccer"
    defaults = shipped("config", "soccer.yaml")
    simulator = "marl_ros.scenarios.soccer.simulator:SoccerSimulator"
    interface = "marl_ros.scenarios.soccer.ros.interface:INTERFACE"
    drivers = MappingProxyType({"diff_drive": "marl_ros.scenarios.soccer.ros.driver:SoccerDrive"})
    Settings = SoccerSettings
    adaptable = ("pitch", "players")
    headline = "success_rate"
    path_keys = ("opponent_policy",)
    learners = MappingProxyType(
        dict.fromkeys(LEARNERS, OnRoles) | {"commands": Layered, "independent": LayeredAlone}
    )

    def __init__(self, settings: SoccerSettings) -> None:
        super().__init__(settings)
        if settings.opponent_policy and not settings.opponent_policy.is_file():
            raise InputError(f"opponent_policy: {settings.opponent_policy}: no such file")
        self.period, self.base, self.pitch = PERIOD, BASE, settings.pitch.pitch()
        self.agents = [f"{team}_{k}" for team in TEAMS for k in range(settings.players)]
        self.spec = AgentSpec(
            body=flat.Flat(self.pitch),
            sight=SIGHT,
            features=flat.FEATURES,
            actions=len(flat.MOVES),
            control_size=CONTROL_SIZE,
            context_size=1,
            child_ports=MOST_PLAYERS,
        )

    def world(self) -> SoccerWorld:
        settings, count = self.settings, len(self.agents)
        sensed, command, bodies = blank_bodies(count)
        game = Game(
            pitch=self.pitch,
            players=settings.players,
            match_steps=round(settings.match_seconds / PERIOD),
            carrying_speed=settings.carrying_speed,
            bodies=bodies,
            state=np.zeros(1, STATE),
            outcome=np.zeros(1, OUTCOME),
            stream=np.zeros(1, np.uint64),
        )
        lessons = list(settings.curriculum.model_dump().values())
        lessons[KEEPAWAY] *= settings.players > 1
        away = away_kind(settings)
        commanded_sides = 1 + (away == player.RIVAL)
        if self.learner_class() is OnRoles:
            lessons, commanded_sides = [0] * len(lessons), 0
        return SoccerWorld(
            sensed=sensed,
            command=command,
            order=np.arange(count),
            outcome=game.outcome,
            game=game,
            rules=Rules(GAMES.index(settings.game), np.cumsum(lessons), commanded_sides),
            scripts=Scripts(
                (STYLES["scripted"], away_style(settings)),
                settings.scripted_passing.passing(),
                away == player.RANDOM,
            ),
            sights=np.zeros(1, SIGHT),
        )

    def learner_class(self) -> type[Learner]:
        """A user's learner chooses roles too."""
        return OnRoles if ":" in self.settings.learner else super().learner_class()

    def uses_spec(self) -> bool:
        return False

    def summarise(self, outcomes: Records) -> dict[str, float | None]:
        """The figures of each kind of game that was played."""
        figures: dict[str, float | None] = {"success_rate": float(outcomes["success"].mean())}
        for game in np.unique(outcomes["game"]).astype(int).tolist():
            played = outcomes[outcomes["game"] == game]
            seconds = float(played["steps"].mean() * PERIOD)
            if game == MATCH:
                figures |= _match_figures(played)
            elif game == SCRIMMAGE:
                figures["scrimmage_goals"] = float((played["scored"] - played["conceded"]).mean())
            elif game == KEEPAWAY:
                figures["hold_seconds"] = seconds
            else:
                figures[f"{SKILLS[game]}_rate"] = float(played["success"].mean())
        return figures

    def signature(self) -> Mapping[str, Any]:
        settings = self.settings
        grids = (*settings.choices.grids, *settings.critic.grids)
        return {
            "pitch": [2 * half for half in self.pitch],
            "players": settings.players,
            "choices.grids or critic.grids": str([(grid.bins, grid.layers) for grid in grids]),
        }

    def teacher(self, agent: str, trained: Sequence[str]) -> str | None:
        """In a team that has grown, a new player starts from its first player's tables."""
        if agent in self.rivals():
            return None
        newcomer = agent not in trained and self.agents.index(agent) < self.settings.players
        return super().teacher(self.agents[0] if newcomer else agent, trained)

    def rivals(self) -> Mapping[str, tuple[Path, str]]:
        path, players = self.settings.opponent_policy, self.settings.players
        if path is None or away_kind(self.settings) != player.RIVAL:
            return {}
        return {self.agents[players + k]: (path, self.agents[k]) for k in range(players)}

    def as_trained(self) -> "Soccer":
        return Soccer(self.settings.model_copy(update=TRAINED_WITH))

    def models(self) -> dict[str, Any]:
        """The URDF of the pitch, of the ball, and of each player by its name."""
        size = {key: str(metres) for key, metres in self.settings.pitch.model_dump().items()}
        teams = [_model("player", shirt=shirt) for shirt in TEAMS.values()]
        players = {name: teams[k // self.settings.players] for k, name in enumerate(self.agents)}
        return {"pitch": _model("pitch", **size), "ball": _model("ball"), **players}


def _model(part: str, **arguments: str) -> Any:
    return read_urdf(shipped("urdf", f"soccer_{part}.urdf.xacro"), **arguments)


def _match_figures(matches: Records) -> dict[str, float | None]:
    difference = matches["scored"] - matches["conceded"]
    mean, margin = mean_and_margin(difference)
    return {
        "wins": int((difference > 0).sum()),
        "draws": int((difference == 0).sum()),
        "losses": int((difference < 0).sum()),
        "goals_for": float(matches["scored"].mean()),
        "goals_against": float(matches["conceded"].mean()),
        "goal_difference": mean,
        "goal_difference_ci95": margin,
        "passes": float(matches["passes"].mean()),
        "restarts": float(matches["restarts"].mean()),
    }


def scoreline(world: SoccerWorld) -> str:
    """Such as `blue 2 : 1 yellow`."""
    (home, away), outcome = TEAMS, world.outcome[0]
    return f"{home} {outcome['scored']:.0f} : {outcome['conceded']:.0f} {away}"
