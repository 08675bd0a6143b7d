"""The agents' steps in a recording of `marl-ros run --record`. It needs no ROS."""

import json
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from mcap.exceptions import McapError
from mcap.reader import NonSeekingReader

from marl_ros.config import read_yaml
from marl_ros.coordination.agent import TRUNCATED, Mailboxes
from marl_ros.coordination.topics import agent_topic, edge_topic
from marl_ros.errors import InputError
from marl_ros.tasks.scenario import learner_for, stored_task
from marl_ros.tasks.task import Task
from marl_ros.training.explanation import Step

_STAMP = 3  # numbers before a message's own: episode, step and sweep
Messages = dict[tuple[Any, ...], Any]  # of a step: by kind, and the parent's and child's numbers


def recorded_task(folder: Path) -> Task[Any]:
    try:
        about = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"]
        scenario = json.loads(about["custom_data"]["scenario"])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder}: this is not a recording of `marl-ros run --record`") from error
    return stored_task(scenario, (), str(folder))


def recorded_steps(folder: Path, task: Task[Any]) -> Iterator[Step]:
    """Each step is given once the recording has gone two steps beyond it, or has ended."""
    learner, steps = learner_for(task), defaultdict[tuple[int, int], Messages](dict)
    topics = {}
    for k, name in enumerate(task.agents):
        for kind in ("percept", "decision"):
            topics[agent_topic(name, kind)] = (kind, k, k), getattr(learner.spec, kind)
        for child, other in enumerate(task.agents):
            for kind in ("command", "evaluation"):
                topics[edge_topic(name, other, kind)] = (kind, k, child), getattr(learner, kind)
    known = {task.settings.topic(name): about for name, about in topics.items()}
    for topic, data in _messages(folder):
        if topic in known:
            key, dtype = known[topic]
            episode, step, _ = np.frombuffer(data[-dtype.itemsize - 8 * _STAMP :], float, _STAMP)
            steps[int(episode), int(step)][key] = np.frombuffer(data[-dtype.itemsize :], dtype)[0]
            if len(steps) > 2:
                stamp = min(steps)
                yield _step(stamp, steps.pop(stamp), learner.mailboxes(len(task.agents)))
    for stamp in sorted(steps):
        yield _step(stamp, steps[stamp], learner.mailboxes(len(task.agents)))


def _messages(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.glob("*.mcap")):
        try:
            with path.open("rb") as stream:
                for _, channel, message in NonSeekingReader(stream).iter_messages(
                    log_time_order=False
                ):
                    yield channel.topic, message.data
        except (McapError, OSError, struct.error) as error:
            raise InputError(
                f"{path}: cannot read it: {str(error) or 'it is cut short'}"
            ) from error


def _step(stamp: tuple[int, int], messages: Messages, mailboxes: Mailboxes) -> Step:
    present = []
    for agent in range(len(mailboxes.percepts)):
        percept, decision = (messages.get((k, agent, agent)) for k in ("percept", "decision"))
        if percept is None or decision is None or percept["phase"] > TRUNCATED:
            continue
        present.append(agent)
        mailboxes.percepts[agent], mailboxes.decisions[agent] = percept, decision
        for side, commands, evaluations in (
            ("parents", mailboxes.commands_in, mailboxes.evaluations_out),
            ("children", mailboxes.commands_out, mailboxes.evaluations_in),
        ):
            for port, other in enumerate(percept[side].astype(int).tolist()):
                edge = (other, agent) if side == "parents" else (agent, other)
                for kind, box in (("command", commands), ("evaluation", evaluations)):
                    if (kind, *edge) in messages:
                        box[agent, port] = messages[(kind, *edge)]
    return *stamp, present, mailboxes
