"""Each learner against its textbook formulas, with a `Scheduler` each and mail in any order."""

import random
from itertools import product

import numpy as np
import pytest

from marl_ros.arrays import record
from marl_ros.coordination import CoordinationGraph, variable_elimination
from marl_ros.coordination.agent import FIRST, MIDDLE, NOBODY, TERMINAL, AgentSpec
from marl_ros.coordination.learners import LEARNERS
from marl_ros.coordination.scheduler import Message, Scheduler, StepStamp
from marl_ros.coordination.settings import TeamSettings
from marl_ros.errors import InputError
from marl_ros.scenarios.matrix.repeated_game import Player
from marl_ros.tasks.scenario import load_task

AGENTS, CHOICES, PORTS = 4, 3, 2  # an agent's state is a cue, of which there are as many as actions
ALPHA, GAMMA = 0.3, 0.9
SPEC = AgentSpec(
    Player(CHOICES), record(cue=float), ("cue", "told_0", "told_1"), CHOICES, 1, 1, PORTS, PORTS
)
CHAIN, TREE = [(0, 1), (1, 2), (2, 3)], [(0, 1), (0, 2), (2, 3)]


class Council:
    def __init__(self, learner, epsilon=0.3, **changes):
        grids = [{"bins": {"cue": CHOICES}}]
        learning = {"algorithm": "q_learning", "step_size": ALPHA, "discount": GAMMA}
        settings = TeamSettings(
            learning=learning | {"epsilon": epsilon},
            grids=grids,
            commands={"grids": grids},
            **changes,
        )
        self.learner = LEARNERS[learner](SPEC, [f"a{k}" for k in range(AGENTS)], settings)
        teams = [self.learner.team([k], 0, learns=True, explores=True) for k in range(AGENTS)]
        self.known = [self.learner.state_dict(team, 0) for team in teams]
        self.turns = [Scheduler(self.learner, team) for team in teams]
        self.random, self.steps, self.post = np.random.default_rng(0), 0, random.Random(0)

    def step(self, edges, phase=MIDDLE):
        """Returns the random states and rewards that the agents were given, and their actions."""
        states, rewards = (
            self.random.integers(CHOICES, size=AGENTS),
            self.random.normal(size=AGENTS),
        )
        percepts, actions, mail = np.zeros(AGENTS, SPEC.percept), np.zeros(AGENTS, int), []
        percepts["phase"], percepts["reward"] = phase if self.steps else FIRST, rewards
        percepts["sight"]["cue"] = states
        for k, turns in enumerate(self.turns):
            percepts["parents"][k] = _ports(i for i, j in edges if j == k)
            percepts["children"][k] = _ports(j for i, j in edges if i == k)
            turns.perceive(StepStamp(0, self.steps), percepts[k : k + 1].view(float))
            mail += [(k, sent) for sent in turns.proceed()]
        while mail:
            sender, sent = mail.pop(self.post.randrange(len(mail)))
            if isinstance(sent, Message):
                self.turns[sent.neighbour].receive(sent._replace(neighbour=sender))
                mail += [(sent.neighbour, more) for more in self.turns[sent.neighbour].proceed()]
            else:
                actions[sender] = sent.body.view(SPEC.decision)["action"][0]
        self.steps += 1
        return states, rewards, actions

    def fill(self, key):
        for known in self.known:
            known[key][...] = self.random.normal(size=known[key].shape)

    def tables(self, key):
        return np.array([known[key] for known in self.known], float)

    def graph(self, edges, states):
        """The sparse learner's edge values in these states."""
        halves = self.tables("edge_values").reshape(AGENTS, 2 * PORTS, -1, CHOICES, CHOICES)
        return {
            (i, j): halves[i, PORTS + [c for p, c in edges if p == i].index(j), states[i]]
            + halves[j, [p for p, c in edges if c == j].index(i), states[j]].T
            for i, j in edges
        }


def _ports(neighbours):
    return [*neighbours, *[NOBODY] * PORTS][:PORTS]


def best_of(factors):
    return variable_elimination(CoordinationGraph([CHOICES] * AGENTS, factors))


@pytest.mark.parametrize("edges", [CHAIN, TREE])
def test_max_plus_between_agents_is_exact_on_trees_with_ties(edges):
    council = Council("sparse", epsilon=0, sparse={"iterations": 1})
    for _ in range(50):
        for known in council.known:
            known["edge_values"][...] = council.random.integers(-1, 2, known["edge_values"].shape)
        states, _, actions = council.step(edges, FIRST)
        factors = council.graph(edges, states)
        payoff = sum(table[actions[i], actions[j]] for (i, j), table in factors.items())
        assert payoff == best_of(factors).value


def test_more_iterations_of_max_plus_do_better_on_a_cycle():
    cycle, regrets = [(0, 1), (0, 2), (1, 3), (2, 3)], {}
    for iterations in (1, 4):
        council, regrets[iterations] = Council("sparse", 0, sparse={"iterations": iterations}), 0
        for _ in range(100):
            council.fill("edge_values")
            states, _, actions = council.step(cycle, FIRST)
            factors = council.graph(cycle, states)
            regrets[iterations] += best_of(factors).value
            regrets[iterations] -= sum(t[actions[i], actions[j]] for (i, j), t in factors.items())
    assert regrets[4] < regrets[1]


@pytest.mark.parametrize("update", ["edge", "agent"])
def test_sparse_updates_are_those_of_kok_and_vlassis(update):
    council, degrees = Council("sparse", sparse={"update": update}), np.bincount(np.ravel(TREE))
    council.fill("edge_values")
    states, _, actions = council.step(TREE)
    for phase in [MIDDLE] * 20 + [TERMINAL]:
        before = council.graph(TREE, states)
        ahead = {s: council.graph(TREE, s) for s in product(range(CHOICES), repeat=AGENTS)}
        new_states, rewards, new_actions = council.step(TREE, phase)
        future = ahead[tuple(new_states)]
        best, gamma = best_of(future).actions, GAMMA * (phase != TERMINAL)
        rises = {
            (i, j): gamma * future[i, j][best[i], best[j]] - before[i, j][actions[i], actions[j]]
            for i, j in TREE
        }
        errors = rewards + [sum(rises[e] / 2 for e in TREE if k in e) for k in range(AGENTS)]
        for (i, j), table in council.graph(TREE, states).items():
            shares = (rewards if update == "edge" else errors) / degrees
            change = shares[i] + shares[j] + (rises[i, j] if update == "edge" else 0)
            before[i, j][actions[i], actions[j]] += ALPHA * change
            np.testing.assert_allclose(table, before[i, j], atol=1e-5)
        states, actions = new_states, new_actions


def test_both_halves_of_an_edge_learn_from_both_agents_rewards():
    council, pair = Council("sparse"), [(0, 1)]
    council.step(pair)
    _, rewards, _ = council.step(pair)
    halves = council.tables("edge_values")
    assert [halves[0].sum(), halves[1].sum()] == pytest.approx([ALPHA * rewards[:2].mean()] * 2)


def test_sparse_values_pass_between_lone_and_linked_steps():
    council, pair = Council("sparse"), [(0, 1)]
    council.fill("edge_values")
    council.fill("values")
    states, _, actions = council.step(pair)
    edge, lone = council.graph(pair, states)[0, 1][actions[0], actions[1]], council.tables("values")
    apart, rewards, own = council.step([])
    error = sum(rewards[k] + GAMMA * lone[k, apart[k]].max() for k in (0, 1)) - edge
    learned = council.graph(pair, states)[0, 1][actions[0], actions[1]]
    assert learned == pytest.approx(edge + ALPHA * error, abs=1e-5)

    together, rewards, _ = council.step(pair)
    old = lone[1, apart[1], own[1]]
    error = rewards[1] + GAMMA * council.graph(pair, together)[0, 1].max() / 2 - old
    assert council.tables("values")[1, apart[1], own[1]] == pytest.approx(old + ALPHA * error, 1e-4)


def test_team_learning_is_q_learning_on_joint_states_and_actions():
    council = Council("team", joint={"states": "product"})
    digits, values = CHOICES ** np.arange(AGENTS), np.zeros((CHOICES**AGENTS,) * 2)
    states, _, actions = council.step(CHAIN)
    for _ in range(300):
        new_states, rewards, new_actions = council.step(CHAIN)
        pair = states @ digits, actions @ digits
        target = rewards.mean() + GAMMA * values[new_states @ digits].max()
        values[pair] += ALPHA * (target - values[pair])
        states, actions = new_states, new_actions
    for table in council.tables("values"):
        np.testing.assert_allclose(table, values, atol=1e-5)


def test_a_team_plays_the_parts_of_its_best_joint_action():
    council = Council("team", epsilon=0, joint={"states": "product"})
    values = council.random.normal(size=(CHOICES**AGENTS,) * 2)
    for known in council.known:
        known["values"][...] = values
    digits = CHOICES ** np.arange(AGENTS)
    for _ in range(20):
        states, _, actions = council.step(CHAIN, FIRST)
        assert actions @ digits == values[states @ digits].argmax()


def test_joint_action_learners_weigh_values_by_what_the_others_have_done():
    council, digits = Council("jal", epsilon=0), CHOICES ** np.arange(AGENTS)
    council.fill("values")
    values, counts = council.tables("values"), np.zeros((AGENTS, AGENTS * CHOICES, CHOICES))
    joint = np.array(list(product(range(CHOICES), repeat=AGENTS)))[:, ::-1]
    states, _, actions = council.step(CHAIN)
    for _ in range(60):
        rows = CHOICES * np.arange(AGENTS) + states
        states, rewards, new_actions = council.step(CHAIN)
        new_rows = CHOICES * np.arange(AGENTS) + states
        for k in range(AGENTS):
            counts[k, rows, actions[k]] += 1 / AGENTS
        habits = 1 + counts[:, new_rows].sum(axis=1)
        chances = (habits / habits.sum(axis=1, keepdims=True))[np.arange(AGENTS), joint]
        for k in range(AGENTS):
            weighted = values[k, new_rows].sum(axis=0) * np.delete(chances, k, axis=1).prod(axis=1)
            expected = np.bincount(joint[:, k], weighted)
            assert new_actions[k] == expected.argmax()
            error = rewards[k] + GAMMA * expected.max() - values[k, rows, actions @ digits].sum()
            values[k, rows, actions @ digits] += ALPHA * error / AGENTS
        actions = new_actions
    np.testing.assert_allclose(council.tables("values"), values, atol=1e-4)


def test_influence_adds_the_neighbours_opinions_to_the_td_error():
    deaf = {"sender": "a2", "receiver": "a0", "beta": 0}
    council, everyone = (
        Council("influence", influence={"beta": 0.4, "edges": [deaf]}),
        range(AGENTS),
    )
    betas = np.zeros((AGENTS, AGENTS))
    for i, j in TREE:
        betas[i, j] = betas[j, i] = 0.4
    betas[0, 2] = 0
    values, visits = np.zeros((2, AGENTS, CHOICES, CHOICES))
    states, _, actions = council.step(TREE)
    for _ in range(100):
        new_states, rewards, new_actions = council.step(TREE)
        taken = everyone, states, actions
        errors = rewards + GAMMA * values[everyone, new_states].max(axis=1) - values[taken]
        visits[taken] += 1
        habits = (visits[taken] / visits[everyone, states].sum(axis=1))[:, None]
        opinions = errors * np.where(errors < 0, habits, 1 - habits)
        values[taken] += ALPHA * (errors + (betas * opinions).sum(axis=1))
        states, actions = new_states, new_actions
    np.testing.assert_allclose(council.tables("values"), values, atol=1e-4)


def test_neighbours_that_share_tables_end_each_step_with_their_mean():
    council = Council("shared_tables", sharing={"every": 1})
    council.fill("values")
    before = council.tables("values")
    council.step([(0, 1)])
    expected = [before[:2].mean(axis=0), before[:2].mean(axis=0), *before[2:]]
    np.testing.assert_allclose(council.tables("values"), expected, atol=1e-6)


def test_a_neighbours_episode_is_replayed_only_if_it_ended_with_a_reward():
    council, replayed = Council("shared_episodes", sharing={"every": 1}), 0
    for _ in range(10):
        steps = [council.step([(0, 1)], FIRST), council.step([(0, 1)]), council.step([(0, 1)])]
        values = council.tables("values")[0]
        steps.append(council.step([(0, 1)], TERMINAL))
        states, rewards, actions = np.swapaxes(steps, 0, 1)
        states, actions = states.astype(int), actions.astype(int)
        for k, t in [(0, 2), *([(1, 2), (1, 1), (1, 0)] if rewards[3, 1] > 0 else [])]:
            target = rewards[t + 1, k] + (t < 2) * GAMMA * values[states[t + 1, k]].max()
            values[states[t, k], actions[t, k]] += ALPHA * (
                target - values[states[t, k], actions[t, k]]
            )
        replayed += rewards[3, 1] > 0
        np.testing.assert_allclose(council.tables("values")[0], values, atol=1e-5)
    assert 0 < replayed < 10


@pytest.mark.parametrize("learner", ["jal", "team"])
@pytest.mark.parametrize("states", ["sum", "product"])
def test_a_joint_table_that_is_too_large_is_refused_with_its_size(learner, states):
    with pytest.raises(InputError, match=r"too large.* 4\^50 joint actions take .* MB.*'sparse'"):
        load_task("pursuit", [f"learner={learner}", "hunters=50", f"joint.states={states}"])


def test_a_joint_learner_has_no_edges_to_drop():
    with pytest.raises(InputError, match="learned_graph: 'team' needs to hear every agent"):
        load_task("pursuit", ["learner=team", "learned_graph.enabled=true"])
