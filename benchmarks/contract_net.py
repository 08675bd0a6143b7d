"""Messages and allocation cost of a contract net, with addressee learning and with broadcasts.

    python benchmarks/contract_net.py [--seeds N] [--first-seed N]

Twenty unlike contractors serve a stream of tasks. Both managers get the same tasks and the same
bids, and everything is counted from the first task, learning included.
"""

import argparse
from collections.abc import Callable
from time import process_time
from typing import NamedTuple

import numpy as np

from marl_ros.coordination.addressees import AddresseeLearner
from marl_ros.coordination.contract_events import Allotted, Announce, Message
from marl_ros.coordination.contract_net import Contractor, Manager, settle
from marl_ros.intervals import margin

N_CONTRACTORS = 20
N_TASKS = 1000


class Stream(NamedTuple):
    attributes: np.ndarray
    costs: np.ndarray
    """Per task and contractor; NaN where it declines."""


class Totals(NamedTuple):
    messages: int
    multicast: int
    """The messages if an announcement counts once, however many hear it."""
    cost: float
    allotted: int
    seconds: float


def stream(random: np.random.Generator, n_attributes: int, n_teams: int, busy: float) -> Stream:
    """Cost grows with the distance from a contractor's speciality, at its own rate, with noise.

    With several teams, all the contractors change their specialities and rates in mid-stream.
    """
    attributes = random.random((N_TASKS, n_attributes))
    team = np.arange(N_TASKS) * n_teams // N_TASKS
    specialities = random.random((n_teams, N_CONTRACTORS, n_attributes))[team]
    rates = random.uniform(0.7, 1.4, (n_teams, N_CONTRACTORS))[team]
    distances = np.linalg.norm(attributes[:, None] - specialities, axis=2)
    costs = rates * (0.2 + distances) * random.lognormal(0, 0.05, distances.shape)
    costs[random.random(costs.shape) < busy] = np.nan
    return Stream(attributes, costs)


def serve(tasks: Stream, learner: AddresseeLearner | None) -> Totals:
    quotes: list[float] = []

    def quoting(number: int) -> Callable[[tuple[float, ...]], float | None]:
        return lambda _: None if np.isnan(quotes[number]) else quotes[number]

    contractors = [Contractor(number, quoting(number)) for number in range(N_CONTRACTORS)]
    manager = Manager(range(N_CONTRACTORS), learner)
    log = []
    start = process_time()
    for task, (attributes, costs) in enumerate(zip(*tasks, strict=True)):
        quotes[:] = costs.tolist()
        log += settle(manager, contractors, manager.announce(task, attributes))
        log += settle(manager, contractors, manager.release(task))
    seconds = process_time() - start
    messages = sum(isinstance(event, Message) for event in log)
    calls = [event.call for event in log if isinstance(event, Announce)]
    paid = [event.cost for event in log if isinstance(event, Allotted)]
    return Totals(messages, messages - len(calls) + len(set(calls)), sum(paid), len(paid), seconds)


def interval(shares: np.ndarray) -> str:
    return f"{shares.mean():.1%} ± {margin(shares):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=100)
    options = parser.parse_args()
    cases = {
        "2 attributes": (2, 1, 0.0),
        "3 attributes": (3, 1, 0.0),
        "5 attributes": (5, 1, 0.0),
        "3 attributes, 20% decline": (3, 1, 0.2),
        "3 attributes, all change": (3, 2, 0.0),
    }
    for name, (n_attributes, n_teams, busy) in cases.items():
        runs = []
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            tasks = stream(np.random.default_rng(seed), n_attributes, n_teams, busy)
            runs.append((serve(tasks, AddresseeLearner([1.0] * n_attributes)), serve(tasks, None)))
        learned, broadcast = (Totals(*side) for side in np.transpose(runs, (1, 2, 0)))
        assert np.array_equal(learned.allotted, broadcast.allotted)
        print(
            f"{name}: messages {interval(learned.messages / broadcast.messages)} of broadcast's "
            f"({np.mean(learned.messages) / N_TASKS:.1f} against "
            f"{np.mean(broadcast.messages) / N_TASKS:.1f} a task), "
            f"multicast {interval(learned.multicast / broadcast.multicast)}, "
            f"extra cost {interval(learned.cost / broadcast.cost - 1)}, CPU per task "
            f"{1e6 * np.mean(learned.seconds) / N_TASKS:.0f} against "
            f"{1e6 * np.mean(broadcast.seconds) / N_TASKS:.0f} µs"
        )


if __name__ == "__main__":
    main()
