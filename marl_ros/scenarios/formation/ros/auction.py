"""The contract net that allots places, over `robot_K/contract` and `robot_K/bid`.

A place's attributes are its position in the map and its offset in the shape. Both topics are
reliable and kept for late joiners, so there are no time-outs: a node that restarts still answers.
"""

from collections.abc import Callable, Iterable

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile

from marl_ros.arrays import Floats, record
from marl_ros.coordination.addressees import AddresseeLearner
from marl_ros.coordination.agent import NOBODY
from marl_ros.coordination.contract_events import (
    Allotted,
    Announce,
    Award,
    Bid,
    Event,
    Message,
    ToContractor,
    Unallotted,
)
from marl_ros.coordination.contract_net import Attributes, Contractor
from marl_ros.coordination.joint_award import JointManager
from marl_ros.coordination.scheduler import StepStamp
from marl_ros.coordination.topics import agent_topic
from marl_ros.errors import InputError
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.wire import Format, MalformedError
from marl_ros.scenarios.formation.settings import MOST_ROBOTS
from marl_ros.scenarios.formation.slot_assignment import AWARDED, MEMBER, OPEN, bid
from marl_ros.scenarios.formation.task import Formation
from marl_ros.scenarios.formation.world import FormationWorld
from marl_ros.tasks.scenario import learner_for

HEADER, ATTRIBUTES = ("kind", "manager", "contractor", "task", "call"), 4
# An auction sends a robot a message for every place at once.
BURSTS = QoSProfile(
    depth=4 * MOST_ROBOTS, reliability=qos.MAIL.reliability, durability=qos.MAIL.durability
)
CONTRACT = Format(
    "contract",
    record(**dict.fromkeys(HEADER, float), size=float, body=(float, (ATTRIBUTES,))),
    {"size": range(ATTRIBUTES + 1)},
    profile=BURSTS,
)
IRRELEVANT = 1e9  # the span of an attribute that has no say in which places are alike


def _sender(node: Node, topic: str) -> Callable[[Message], None]:
    send = CONTRACT.sender(node, topic)
    return lambda message: send(StepStamp(0, 0), _encode(message))


def _listen(node: Node, topic: str, receive: Callable[[Message], None]) -> None:
    CONTRACT.listen(node, topic, lambda _, numbers: receive(_decode(numbers)))


def _encode(message: Message) -> Floats:
    numbers = message.to_numbers()
    head, body = numbers[: len(HEADER)], numbers[len(HEADER) :]
    return np.array([*head, len(body), *body, *[0] * (ATTRIBUTES - len(body))], float)


def _decode(numbers: Floats) -> Message:
    size, *body = numbers[len(HEADER) :]
    try:
        message = Message.from_numbers([*numbers[: len(HEADER)], *body[: int(size)]])
    except InputError as error:
        raise MalformedError(error) from error
    if isinstance(message, Announce | Award) and size != ATTRIBUTES:
        raise MalformedError(f"it is malformed: a place has {ATTRIBUTES} attributes")
    return message


class Bidder:
    """In a robot's own node. It is called with each percept, and bids from the latest."""

    def __init__(self, node: Node, task: Formation, name: str) -> None:
        self._percept_type = learner_for(task).spec.percept
        self._percept: Floats | None = None
        self._contractor = Contractor(task.agents.index(name), self._cost)
        self._send = _sender(node, agent_topic(name, "bid"))
        _listen(node, agent_topic(name, "contract"), self._on_message)

    def __call__(self, percept: Floats) -> None:
        self._percept = percept

    def _cost(self, place: Attributes) -> float | None:
        if self._percept is None:
            return None
        position = self._percept.view(self._percept_type)["sight"]["position"][0]
        return min(bid(complex(*position), complex(*place[:2])), IRRELEVANT)

    def _on_message(self, message: Message) -> None:
        for answer in self._contractor.handle(message):
            assert isinstance(answer, Message)
            self._send(answer)


class Auctioneer:
    """In the supervisor. It holds the auctions that the world opens, and writes their winners."""

    def __init__(self, node: Node, task: Formation, world: FormationWorld) -> None:
        self._world, self._team = world, world.assignment.team[0]
        self._team["by_contract"] = True
        self._manager = JointManager(range(len(task.agents)))
        spans = (IRRELEVANT, IRRELEVANT, *[3 * task.settings.spacing] * 2)
        shortlist = task.settings.shortlist
        self._learner = AddresseeLearner(spans, shortlist) if shortlist else None
        self._send = [_sender(node, agent_topic(name, "contract")) for name in task.agents]
        for name in task.agents:
            _listen(node, agent_topic(name, "bid"), self._on_answer)
        self._round: int | None = None  # the world's number for the auction being held
        self._unfilled: set[int] = set()
        self._then: Callable[[], None] | None = None

    def attend(self) -> None:
        """Announce the places, if the world has opened an auction that is not yet being held."""
        team, world = self._team, self._world
        if team["auction"] != OPEN or team["round"] == self._round:
            return
        offsets = world.assignment.layouts["offset"][
            team["shape"], team["members"], : team["members"]
        ]
        frame, leader = world.virtual_leader.frame[0], int(team["leader"])
        origin, axis = complex(frame["origin"]), complex(frame["axis"])
        places = {}
        for k, offset in enumerate(offsets.tolist()):
            at = origin + axis * offset
            places[k] = at.real, at.imag, offset.real, offset.imag
        members = set(np.flatnonzero(world.assignment.slots["role"] == MEMBER).tolist())
        among = dict.fromkeys(places, members - {leader})
        if leader != NOBODY:
            among[0] = {leader}
        # Past bids say who is near a place only once robots have been in formation.
        self._manager.learner = self._learner if world.episode["changed"][0] else None
        self._round, self._unfilled = int(team["round"]), set(places)
        self._dispatch(self._manager.announce_lot(places, among))

    def when_idle(self, then: Callable[[], None]) -> None:
        if self._unfilled:
            self._then = then
        else:
            then()

    def _on_answer(self, message: Message) -> None:
        if not isinstance(message, Bid) or message.cost <= IRRELEVANT:
            self._dispatch(self._manager.handle(message))

    def _dispatch(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, ToContractor):
                self._send[event.contractor](event)
            elif isinstance(event, Unallotted):  # it is held again after the next step
                self._round, self._unfilled = None, set()
            elif isinstance(event, Allotted) and event.task in self._unfilled:
                self._unfilled.remove(event.task)
                self._world.assignment.winners[event.task] = event.contractor
                is_current = self._team["auction"] == OPEN and self._team["round"] == self._round
                if is_current and not self._unfilled:
                    self._team["auction"] = AWARDED
        if self._then and not self._unfilled:
            then, self._then = self._then, None
            then()
