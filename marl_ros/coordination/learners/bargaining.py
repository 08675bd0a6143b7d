"""How an agent settles one step's conflicts with its neighbours, by requests and answers.

A request puts a price on each of the receiver's actions: what the sender would lose if the receiver
took it. So it says what the sender needs, and what that is worth. The receiver takes the action
whose own value, less β times the highest price on it, is greatest. It thus accepts when β times the
worth exceeds its own cost, and its answer carries that cost back, as prices on the sender's
actions. Prices include what each side has heard from others, so a request passes along a queue.
This is max-plus (Kok and Vlassis) on hard constraints, with a maximum where several want one thing.

In the last round a request is final, and so is its answer: an agent that has no way to comply keeps
to action 0, and the sender chooses again. A neighbour who is not heard has refused.
"""

from typing import Any

import numpy as np

from marl_ros.arrays import Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY

# Prices and values that outweigh all that is learned, and each the one before it.
NO_WAY_OUT, TAKEN, IMPOSSIBLE = 1e4, 1e8, 1e12


def link_type(actions: int) -> np.dtype[Any]:
    """What an agent holds about one neighbour during a step."""
    return record(
        neighbour=int,
        port=int,  # among the parents, or among the children
        is_child=bool,
        beta=float,
        conflicts=(np.uint8, (actions, actions)),  # [own action, theirs]
        prices=(float, (actions,)),  # that it puts on the agent's own actions
        action=int,  # the one that it last said it would take
    )


def bargain_fields(actions: int) -> dict[str, Any]:
    """The fields that these kernels need in an agent's record."""
    return {
        "links": int,  # how many are in use
        "worths": (float, (actions,)),  # of its actions, to itself
        "price": (float, (actions,)),  # the highest on each,
        "bidder": (int, (actions,)),  # the link that it comes from,
        "next_price": (float, (actions,)),  # and the highest from any other link
        "action": int,
    }


@kernel
def insist(link: Record, action: int) -> None:
    """Take it as settled that the neighbour takes this action."""
    link.action = action
    for own in range(len(link.prices)):
        link.prices[own] = TAKEN if link.conflicts[own, action] else 0.0


@kernel
def hear(link: Record, message: Record, is_final: bool) -> None:
    if not message.heard:
        insist(link, 0)
    elif is_final:
        insist(link, int(message.action))
    else:
        link.action = int(message.action)
        for own in range(len(link.prices)):
            link.prices[own] = link.beta * min(max(message.prices[own], 0.0), NO_WAY_OUT)


@kernel
def rank_prices(bargain: Record, links: Records) -> None:
    for action in range(len(bargain.worths)):
        highest, bidder, second = 0.0, NOBODY, 0.0
        for k in range(bargain.links):
            price = links[k].prices[action]
            if price > highest:
                highest, bidder, second = price, k, highest
            else:
                second = max(second, price)
        bargain.price[action], bargain.bidder[action] = highest, bidder
        bargain.next_price[action] = second


@kernel
def best_deal(bargain: Record) -> int:
    """The action worth most after its price, or action 0 if all are taken."""
    best, most = 0, -TAKEN / 2
    for action in range(len(bargain.worths)):
        if bargain.worths[action] - bargain.price[action] > most:
            best, most = action, bargain.worths[action] - bargain.price[action]
    return best


@kernel
def quote(bargain: Record, links: Records, k: int, message: Record) -> None:
    """Write what each action of the neighbour on link `k` would cost this agent."""
    prices, conflicts, most = message.prices, links[k].conflicts, -IMPOSSIBLE
    for theirs in range(len(prices)):
        prices[theirs] = -IMPOSSIBLE
    for own in range(len(prices)):
        others = bargain.next_price[own] if bargain.bidder[own] == k else bargain.price[own]
        net = bargain.worths[own] - others
        most = max(most, net)
        for theirs in range(len(prices)):
            prices[theirs] = max(prices[theirs], -IMPOSSIBLE if conflicts[own, theirs] else net)
    for theirs in range(len(prices)):
        prices[theirs] = min(most - prices[theirs], NO_WAY_OUT)
