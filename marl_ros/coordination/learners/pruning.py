"""A learned graph: each agent finds out by experiment which of its parents are worth hearing.

While it learns, an agent cuts its episodes into short trials. In each, every edge that it keeps is
left out, and every edge that it has dropped is let in, with probability `probing`. Since chance
alone decides that, the difference in its mean reward between the trials with an edge and those
without is what that edge's messages bring.

At each review it drops the kept edge whose gain is least sure, if that is under `DROP_BELOW`
standard errors, and regains the surest dropped one, if over `REGAIN_ABOVE`. One at a time, because
of two parents who say the same, either is idle only while the other is heard.

Leaving out an edge that matters has a price: the agent, and all below it, learn values for a graph
that they will not play on. So each review that finds a gain over `SURE_ABOVE` halves how often that
edge is left out. One that finds it idle doubles that again, and only at the full rate can drop it.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Floats, Record, Records, record
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import (
    FIRST,
    LEARNED_GRAPH,
    NOBODY,
    TASK_GRAPH,
    TERMINAL,
    Learner,
    Mailboxes,
    Team,
)
from marl_ros.errors import InputError
from marl_ros.learning.randomness import streams, uniform

DROP_BELOW, REGAIN_ABOVE, SURE_ABOVE = 1.5, 3.0, 5.0
FEWEST_FLIPS = 20  # that halving leaves of an edge between two reviews
COUNT, SUM, SQUARES = range(3)
LASTING = ("kept", "halvings", "offered", "evidence", "trials", "trial_stream")


@kernels
class PruningTeam(NamedTuple):
    inner: Team
    learns: bool
    trial_steps: int
    trials: int
    probing: float
    labs: Records

    def sweep(self, mailboxes: Mailboxes, row: int, sweep: int) -> None:
        if sweep == 0:
            _experiment(
                self, self.labs[row], mailboxes.percepts[row], mailboxes.decisions[row].wanted
            )
        self.inner.sweep(mailboxes, row, sweep)


@kernel
def _experiment(team: PruningTeam, lab: Record, percept: Record, wanted: Floats) -> None:
    if team.learns and percept.phase != FIRST:
        lab.age += 1
        if lab.age > 1:  # the reward for a step that the wanted edges took part in
            lab.earned += percept.reward
        for port in range(len(wanted)):
            lab.offered[port] |= percept.parents[port] != NOBODY
        if lab.age <= team.trial_steps and percept.phase < TERMINAL:
            return
        if lab.age > 1:
            _conclude(lab, wanted, lab.earned / (lab.age - 1))
        if lab.trials[0] >= team.trials:
            _review(team, lab)
    lab.age, lab.earned = 0, 0.0
    for port in range(len(wanted)):
        flipped = team.learns and uniform(lab.trial_stream) < _flip_rate(team, lab, port)
        wanted[port] = lab.kept[port] != flipped


@kernel
def _flip_rate(team: PruningTeam, lab: Record, port: int) -> float:
    return team.probing / (1 << lab.halvings[port])


@kernel
def _conclude(lab: Record, wanted: Floats, score: float) -> None:
    lab.trials[0] += 1
    for port in range(len(wanted)):
        sums = lab.evidence[port, int(wanted[port])]
        sums[COUNT] += 1
        sums[SUM] += score
        sums[SQUARES] += score**2


@kernel
def _review(team: PruningTeam, lab: Record) -> None:
    idlest, least, busiest, most = NOBODY, DROP_BELOW, NOBODY, REGAIN_ABOVE
    for port in range(len(lab.kept)):
        without, within = lab.evidence[port, 0], lab.evidence[port, 1]
        if lab.offered[port] and min(without[COUNT], within[COUNT]) > 1:
            sureness = _t_statistic(without, within)
            if lab.kept[port] and sureness > SURE_ABOVE:
                lab.halvings[port] += team.trials * _flip_rate(team, lab, port) >= 2 * FEWEST_FLIPS
            elif lab.halvings[port] and sureness < DROP_BELOW:
                lab.halvings[port] -= 1
            elif lab.kept[port] and sureness < least:
                idlest, least = port, sureness
            elif not lab.kept[port] and sureness > most:
                busiest, most = port, sureness
    if idlest != NOBODY:
        lab.kept[idlest] = False
    if busiest != NOBODY:
        lab.kept[busiest] = True
    lab.trials[0] = 0
    lab.offered[:] = False
    lab.evidence[:] = 0


@kernel
def _t_statistic(first: Floats, second: Floats) -> float:
    """Welch's: by how many standard errors the second sample's mean is the higher."""
    variance = 1e-24
    for sums in (first, second):
        scatter = max(sums[SQUARES] - sums[SUM] ** 2 / sums[COUNT], 0.0)
        variance += scatter / (sums[COUNT] * (sums[COUNT] - 1))
    return (second[SUM] / second[COUNT] - first[SUM] / first[COUNT]) / math.sqrt(variance)


class Pruning(Learner):
    """Another learner, on those of the task's edges that are worth their messages."""

    wiring = LEARNED_GRAPH

    def __init__(self, inner: Learner) -> None:
        super().__init__(inner.spec, inner.names, inner.settings)
        if inner.wiring != TASK_GRAPH:
            raise InputError(
                f"learned_graph: '{inner.settings.learner}' needs to hear every agent, "
                "so it has no edges to drop; use 'commands' or 'sparse'"
            )
        self.inner, self.uses_graph, self.indices = inner, inner.uses_graph, inner.indices
        self.sweeps, self.decides_in = inner.sweeps, inner.decides_in
        self.command, self.evaluation = inner.command, inner.evaluation
        self.optional = (*LASTING, *inner.optional)  # a whole graph's policy can go on to prune it

    def team(self, agents: Sequence[int], seed: int, learns: bool, explores: bool) -> PruningTeam:
        ports, settings = self.spec.parent_ports, self.settings.learned_graph
        lab = record(
            kept=(np.uint8, (ports,)),
            halvings=(np.uint8, (ports,)),  # of how often a kept edge is left out
            offered=(np.uint8, (ports,)),  # whether a parent has been there since the last review
            evidence=(float, (ports, 2, 3)),  # sums over the trials without and with each edge
            trials=(int, (1,)),
            trial_stream=(np.uint64, (1,)),
            age=int,  # of the present trial
            earned=float,
        )
        labs = np.zeros(len(agents), lab)
        labs["kept"] = True
        labs["trial_stream"] = streams(seed, 2 * len(self.names))[len(self.names) :][list(agents)]
        return PruningTeam(
            inner=self.inner.team(agents, seed, learns, explores),
            learns=learns,
            trial_steps=settings.trial_steps,
            trials=settings.trials,
            probing=settings.probing,
            labs=labs,
        )

    def state_dict(self, team: PruningTeam, row: int) -> Mapping[str, NDArray[Any]]:
        own = {key: team.labs[key][row] for key in LASTING}
        return {**self.inner.state_dict(team.inner, row), **own}
