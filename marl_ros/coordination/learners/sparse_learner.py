"""The messages and the blank tables of sparse cooperative Q-learning, whose turns are `sparse`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import record
from marl_ros.coordination.agent import AgentSpec, Learner
from marl_ros.coordination.learners.senses import (
    blank_learner_states,
    experience,
    senses,
)
from marl_ros.coordination.learners.sparse import SparseTeam
from marl_ros.coordination.settings import TeamSettings
from marl_ros.learning import td
from marl_ros.learning.tiles import blank_tables, coding

LOOPY_ITERATIONS = 4


class SparseCooperative(Learner):
    def __init__(self, spec: AgentSpec, names: Sequence[str], settings: TeamSettings) -> None:
        super().__init__(spec, names, settings)
        self.coding = coding(spec.features, settings.grids)
        usual = LOOPY_ITERATIONS if spec.parent_ports > 1 else 1
        self.sweeps = 2 * (settings.sparse.iterations or usual) + 3
        self.decides_in = self.sweeps - 2  # once its TD error is known too
        self.command = self.evaluation = record(
            heard=float,
            best=float,  # the sender's part of a*, once it has decided
            action=float,  # and what it does
            remembers=float,  # whether the step before had this edge
            past=float,  # and if so, the sender's half of its Q_ij(s, a)
            share=float,  # and its share of the update
            message=(float, (spec.actions,)),  # of max-plus
            half=(float, (spec.actions, spec.actions)),  # its half of Q_ij, own action first
        )
        self.indices = {"best": range(spec.actions)}

    def team(self, agents: Sequence[int], seed: int, learns: bool, explores: bool) -> SparseTeam:
        spec, learning, (tilings, rows) = self.spec, self.settings.learning, self.coding
        count, ports, actions = len(agents), spec.parent_ports + spec.child_ports, spec.actions
        vector, matrix = (float, (actions,)), (float, (actions, actions))
        own = {"support": vector, "best": int, "action": int, "degree": int, "rewired": bool}
        own["explored"] = bool
        end = td.learner_state_type(
            len(tilings),
            actions**2,
            neighbour=int,
            linked=bool,  # in this step
            lasting=bool,  # whether the step before had the same edge
            message=vector,
            payoffs=matrix,
            their_half=matrix,
            their_best=int,
            their_action=int,
            own_past=float,
            their_past=float,
            share=float,
            their_share=float,
            has_their_share=bool,
        )
        rule, initial = td.rule(learning, learns, explores), learning.initial_value / len(tilings)
        return SparseTeam(
            senses=senses(spec, tilings),
            rule=rule,
            edge_rule=rule._replace(on_policy=True),
            by_edge=self.settings.sparse.update == "edge",
            choosing_sweep=self.sweeps - 3,
            learner_states=blank_learner_states(spec, agents, seed, len(tilings), actions, **own),
            ends=np.zeros((count, ports), end),
            halves=blank_tables((count, ports, rows, actions**2), initial),
            lone_tables=blank_tables((count, rows, actions), initial),
        )

    def state_dict(self, team: SparseTeam, row: int) -> Mapping[str, NDArray[Any]]:
        own = {"values": team.lone_tables[row], "edge_values": team.halves[row]}
        return {**own, **experience(team.learner_states, row)}
