"""The trace list against the textbook's algorithms, which keep a trace for every table entry."""

import numpy as np
import pytest

from marl_ros.compiling import compiled
from marl_ros.learning import td
from marl_ros.learning.settings import LearningSettings
from marl_ros.learning.tiles import read_values

STATES, ACTIONS, ALPHA, GAMMA = 6, 3, 0.3, 0.9


def replay(rule, learner_states, table, states, actions, rewards):
    state = learner_states[0]
    for t in range(len(states)):
        state.tiles[0] = states[t]
        read_values(table, state.tiles, state.values)
        td.learn(rule, state, table, rewards[t] + GAMMA * td.next_value(rule, state, actions[t]))
        td.add_trace(rule, state, actions[t])


def ours(experience, start, learns=True, **settings):
    settings = LearningSettings(discount=GAMMA, step_size=ALPHA, **settings)
    table = start.astype(np.float32)
    learner_states = np.zeros(1, td.learner_state_type(1, ACTIONS))
    compiled(replay)(td.rule(settings, learns), learner_states, table, *experience)
    return table


def textbook(experience, start, decay, on_policy):
    states, actions, rewards = experience
    q, traces = start.copy(), np.zeros_like(start)
    for t in range(1, len(states)):
        best, chosen = q[states[t]].max(), q[states[t], actions[t]]
        error = (
            rewards[t] + GAMMA * (chosen if on_policy else best) - q[states[t - 1], actions[t - 1]]
        )
        traces[states[t - 1], actions[t - 1]] += 1
        q += ALPHA * error * traces
        traces *= GAMMA * decay if on_policy or chosen == best else 0
    return q


def episode(seed, steps):
    rng = np.random.default_rng(seed)
    walk = rng.integers(STATES, size=steps), rng.integers(ACTIONS, size=steps)
    return (*walk, rng.normal(size=steps)), rng.normal(size=(STATES, ACTIONS))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("algorithm", ["q_lambda", "sarsa_lambda"])
def test_traces_match_the_textbook(algorithm, seed):
    experience, start = episode(seed, steps=25)  # short enough for no trace to be dropped
    expected = textbook(experience, start, 0.98, on_policy=algorithm == "sarsa_lambda")
    found = ours(experience, start, algorithm=algorithm, trace_decay=0.98)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


def test_q_learning_is_q_lambda_without_traces():
    experience, start = episode(0, steps=500)
    found = ours(experience, start, algorithm="q_learning", trace_decay=0.9)
    np.testing.assert_array_equal(found, ours(experience, start, trace_decay=0))
    np.testing.assert_allclose(found, textbook(experience, start, 0, on_policy=False), atol=1e-4)


def test_dropping_faint_traces_changes_little():
    experience, start = episode(1, steps=500)
    found = ours(experience, start, algorithm="sarsa_lambda", trace_decay=0.6)
    np.testing.assert_allclose(found, textbook(experience, start, 0.6, on_policy=True), atol=0.1)


def test_a_rule_that_does_not_learn_leaves_the_table():
    experience, start = episode(2, steps=50)
    np.testing.assert_array_equal(ours(experience, start, learns=False), start.astype(np.float32))


def test_a_schedule_is_halfway_after_its_half_life():
    assert td.decayed(td.Decay(0.5, 0.1, 1000.0), 1000) == pytest.approx(0.3)
