"""Why agents act as they do: what each saw, heard, valued and answered in a step."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import count
from typing import Any

import numpy as np

from marl_ros.arrays import Floats, Record
from marl_ros.compiling import bound
from marl_ros.compiling.interpreter import interpret
from marl_ros.coordination.agent import NOBODY, TERMINAL, Mailboxes
from marl_ros.coordination.learners.senses import heard_context
from marl_ros.learning.tiles import coding, encode
from marl_ros.tables import shown
from marl_ros.tasks.scenario import learner_for
from marl_ros.tasks.task import Task
from marl_ros.training import loop
from marl_ros.training.checkpoint import Checkpoint
from marl_ros.training.evaluation import Policy, rollout
from marl_ros.training.policy import for_play
from marl_ros.training.simulators import open_simulator

PHASES = ("first", "middle", "terminal", "truncated")
# An episode, a step, the agents that took part, and their messages at the step's end.
Step = tuple[int, int, Sequence[int], Mailboxes]


def played_steps(task: Task[Any], policy: Policy, seed: int, backend: str | None) -> Iterator[Step]:
    """The steps of `eval`, without end."""
    playing = rollout(task, policy, seed)
    world, mailboxes = playing.runner.world, playing.runner.mailboxes
    begin, take_step = bound(loop.begin, world), bound(loop.step, playing)
    with closing(open_simulator(task, world, backend)) as simulator:
        for episode in count():
            begin(seed, episode, False)
            simulator.reset()
            for step in count():
                phase = take_step()
                yield episode, step, [k for k in world.order.tolist() if k != NOBODY], mailboxes
                if phase >= TERMINAL:
                    break
                simulator.step()


class Explainer:
    """Features are worked out again from the percepts, and values from the checkpoint, if any."""

    def __init__(self, task: Task[Any], policy: Checkpoint | None) -> None:
        self._task, self._learner = task, learner_for(task)
        self._policy = policy and for_play(policy, task)
        self._names = task.action_names if task.uses_spec() else ()

    def explain(self, agent: int, mailboxes: Mailboxes) -> dict[str, Any]:
        """One agent's step. Where a step has several rounds, the messages are the last one's."""
        percept, decision = mailboxes.percepts[agent], mailboxes.decisions[agent]
        names, followed = self._task.agents, int(decision["followed"])
        requests = bool(self._learner.spec.action_features)
        neighbours = {*percept["parents"], *(percept["children"] if requests else ())}
        account: dict[str, Any] = {
            "agent": names[agent],
            "phase": PHASES[int(percept["phase"])],
            "reward": float(percept["reward"]),
            "td_error": float(decision["td_error"]),
            "action": self._action(decision["action"]),
            "followed": names[followed] if followed in neighbours - {NOBODY} else None,
        }
        if self._task.uses_spec():
            spec = self._learner.spec
            features = np.zeros(len(spec.features), np.float32)
            commands = heard_context(spec, mailboxes.commands_in[agent])
            interpret(_describe, spec.body, mailboxes.percepts, agent, commands, features)()
            if requests:  # each action has features of its own; those of the one taken are shown
                by_action = features.reshape(spec.actions, -1)
                named, own = spec.action_features, by_action[int(decision["action"])]
                values = self._request_values(names[agent], by_action, mailboxes, agent)
            else:
                named, own, values = spec.features, features, self._values(names[agent], features)
            account["features"] = dict(zip(named, own.clip(0, 1).tolist(), strict=True))
            account["values"] = values
        for key, side, box in (
            ("commands_heard", "parents", mailboxes.commands_in),
            ("answers_sent", "parents", mailboxes.evaluations_out),
            ("commands_sent", "children", mailboxes.commands_out),
            ("answers_heard", "children", mailboxes.evaluations_in),
        ):
            account[key] = {
                names[int(other)]: self._fields(message)
                for other, message in zip(percept[side], box[agent], strict=True)
                if other != NOBODY and (key.endswith("sent") or message["heard"])
            }
        return account

    def _action(self, number: float) -> str:
        return self._names[int(number)] if 0 <= number < len(self._names) else str(int(number))

    def _fields(self, message: Record) -> dict[str, Any]:
        fields = {name: message[name].tolist() for name in message.dtype.names[1:]}
        if isinstance(fields.get("action"), float):
            fields["action"] = self._action(fields["action"])
        return fields

    def _tables(self, name: str) -> Mapping[str, Any]:
        agents = self._policy.agents if self._policy else {}
        return agents.get(self._task.teacher(name, list(agents)) or "", {})

    def _request_values(
        self, name: str, features: Floats, mailboxes: Mailboxes, agent: int
    ) -> dict[str, float]:
        """Q + I of each action that is allowed, before the neighbours' prices."""
        spec, known, values = self._learner.spec, self._tables(name), {}
        tilings = coding(spec.action_features, self._task.settings.grids).tilings
        tiles = np.zeros(len(tilings), np.int32)
        for action in range(spec.actions if known else 0):
            if interpret(_allows, spec.body, mailboxes.percepts, agent, action)():
                interpret(encode, tilings, features[action], tiles)()
                worth = known["values"][tiles].sum() + known["influence_values"][tiles].sum()
                values[self._action(action)] = float(worth)
        return values

    def _values(self, name: str, features: Floats) -> dict[str, float]:
        """Of its actions, if the agent chooses by one table of its own."""
        known = self._tables(name)
        if "values" not in known or {"edge_values", "counts"} & set(known):
            return {}
        spec = self._learner.spec
        tilings, rows = coding(spec.features, self._task.settings.grids)
        if known["values"].shape != (rows, spec.actions):
            return {}
        tiles = np.zeros(len(tilings), np.int32)
        interpret(encode, tilings, features, tiles)()
        values = known["values"][tiles].sum(axis=0)
        if "influence_values" in known:
            values += known["influence_values"][tiles[0]]
        return {self._action(action): value for action, value in enumerate(values.tolist())}


def _describe(body: Any, percepts: Any, agent: int, commands: Any, features: Floats) -> None:
    body.describe(percepts[agent].sight, commands, features)


def _allows(body: Any, percepts: Any, agent: int, action: int) -> bool:
    return bool(body.allows(percepts[agent].sight, action))


def as_text(step: Mapping[str, Any]) -> str:
    lines = [f"episode {step['episode']}, step {step['step']}"]
    for account in step["agents"]:
        followed = f", at {account['followed']}'s command" if account["followed"] else ""
        lines.append(
            f"  {account['agent']}: reward {shown(account['reward'])}, "
            f"TD error {shown(account['td_error'])}; does {account['action']}{followed}"
        )
        lines += [
            f"    {k}: {_pairs(account[k])}" for k in ("features", "values") if account.get(k)
        ]
        for key, title in (
            ("commands_heard", "command from"),
            ("answers_sent", "answer to"),
            ("commands_sent", "command to"),
            ("answers_heard", "answer from"),
        ):
            lines += [f"    {title} {name}: {_pairs(said)}" for name, said in account[key].items()]
    return "\n".join(lines)


def _pairs(values: Mapping[str, Any]) -> str:
    return "  ".join(f"{name}={shown(value).replace(' ', '')}" for name, value in values.items())
