"""A contract net manager that awards several tasks at once, for the least total cost.

Awarding one task after another leaves the last with whoever remains, however dear. This manager
holds its awards until the bids for the whole lot are in. The messages are the usual ones.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from marl_ros.arrays import Floats
from marl_ros.compiling import compiled
from marl_ros.coordination.addressees import AddresseeLearner
from marl_ros.coordination.agent import NOBODY
from marl_ros.coordination.contract_events import Award, Event
from marl_ros.coordination.contract_net import Manager, _Auction
from marl_ros.coordination.solvers.assignment import assign, workspace


class JointManager(Manager):
    def __init__(
        self, contractors: Iterable[int], learner: AddresseeLearner | None = None, number: int = 0
    ) -> None:
        super().__init__(contractors, learner, number)
        self._lot: set[int] = set()
        _cheapest(np.zeros((1, 1)))  # compiles now, and not in the middle of an auction

    def announce_lot(
        self, tasks: Mapping[int, Iterable[float]], among: Mapping[int, Iterable[int]] = {}
    ) -> list[Event]:
        """Release every task, and announce these, of which a contractor gets one at most."""
        self._lot.clear()
        events = [event for task in list(self._auctions) for event in self.release(task)]
        self._lot.update(tasks)
        for task, attributes in tasks.items():
            events += self.announce(task, attributes, among.get(task))
        return events

    def release(self, task: int) -> list[Event]:
        self._lot.discard(task)
        return super().release(task) + self._award_lot()

    def _advance(self, auction: _Auction) -> list[Event]:
        if auction.task not in self._lot or (auction.unasked and not auction.bids):
            return super()._advance(auction)
        auction.awaited.clear()
        return self._award_lot()

    def _award_lot(self) -> list[Event]:
        if any(task not in self._auctions or self._auctions[task].awaited for task in self._lot):
            return []
        lot, bidders = [self._auctions[t] for t in sorted(self._lot)], sorted(self.contractors)
        self._lot.clear()
        no_bid = 1 + 2 * sum(max(auction.bids.values(), default=0) for auction in lot)
        anyone = [*bidders, *[NOBODY] * (len(lot) - len(bidders))]  # one for each task at least
        costs = np.array([[a.bids.get(bidder, no_bid) for bidder in anyone] for a in lot], float)
        events: list[Event] = []
        columns = _cheapest(costs.reshape(len(lot), len(anyone)))
        for auction, column in zip(lot, columns, strict=True):
            winner = anyone[column]
            if winner in auction.bids:
                if self.learner:
                    self.learner.record_bids(auction.attributes, auction.costs)
                auction.winner = winner
                events += self._call(auction, Award, [winner])
        # The rest go on one by one: their bidders are now full, so those not yet asked will be.
        return events + [e for a in lot if a.winner is None for e in self._advance(a)]


def _cheapest(costs: Floats) -> list[int]:
    winners = np.zeros(len(costs), int)
    compiled(assign)(costs, winners, workspace(costs.shape[1]))
    return list(winners)
