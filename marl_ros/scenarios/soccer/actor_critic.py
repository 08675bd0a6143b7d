"""Choosing from a menu of options by actor-critic (Sutton and Barto, section 13.6).

An option's preference is the sum of its own tiles, in the table of its kind, and a learner draws
by the softmax of those. Each choice then gathers the critic's TD errors, weighted by (γλ)^age. Once
that weight has faded, the sum is the choice's advantage, and moves it against the rest of its menu.
Only differences within a menu are learned, so an option earns nothing from being offered in good
positions, as it would with a table of action values over the same features.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Record, record
from marl_ros.compiling import kernel
from marl_ros.learning.randomness import uniform
from marl_ros.learning.td import FAINTEST_TRACE, Decay, decayed

PENDING = 32  # choices that may await their advantage; the oldest gives way
NEGLIGIBLE = 0.003  # a chance so small that its option is left as it is
HEAD_START = 1500  # the experience that a tile begins with, so that its first steps are not wild
PREFERENCE, EXPERIENCE = range(2)  # the last axis of a table


class Actor(NamedTuple):
    explores: bool
    step_size: float  # divided by the root of a tile's experience
    entropy: Decay  # the reward for a nat of it, which keeps every option in trial
    gamma_lambda: float  # γλ


def memory_type(options: int, tilings: int) -> np.dtype[Any]:
    """A ring of the latest menus. Seed `stream` before use."""
    each = (options,)
    menu = record(
        options=int,
        tilings=int,  # how many of `tiles` are in use
        kinds=(int, each),
        tiles=(np.int32, (options, tilings)),
        preferences=(float, each),
        chances=(float, each),
        chosen=int,
        advantage=float,
        weight=float,
    )
    return record(stream=(np.uint64, (1,)), oldest=int, pending=int, menus=(menu, (PENDING,)))


@kernel
def blank_menu(memory: Record) -> Record:
    """The menu to fill in next."""
    menu = memory.menus[(memory.oldest + memory.pending) % PENDING]
    menu.options = 0
    return menu


@kernel
def preference(table: Floats, menu: Record, option: int) -> float:
    total = np.float32(0)
    for t in range(menu.tilings):
        total += table[np.uint32(menu.kinds[option]), np.uint32(menu.tiles[option, t]), PREFERENCE]
    return float(total)


@kernel
def choose(actor: Actor, memory: Record, menu: Record, learns: bool) -> int:
    """The most preferred option, or while exploring a drawn one."""
    best = 0
    for option in range(menu.options):
        if menu.preferences[option] > menu.preferences[best]:
            best = option
    if not actor.explores or menu.options == 1:
        return best
    total = 0.0
    for option in range(menu.options):
        menu.chances[option] = math.exp(menu.preferences[option] - menu.preferences[best])
        total += menu.chances[option]
    menu.chosen, menu.advantage, menu.weight, draw = best, 0.0, 1.0, uniform(memory.stream)
    for option in range(menu.options):
        menu.chances[option] /= total
        if 0 <= draw < menu.chances[option]:
            menu.chosen = option
        draw -= menu.chances[option]
    memory.pending += learns
    return int(menu.chosen)


@kernel
def credit(memory: Record, error: float, gamma_lambda: float) -> None:
    """Add a TD error to the advantage of every pending choice, and then fade their weights."""
    for k in range(memory.pending):
        menu = memory.menus[(memory.oldest + k) % PENDING]
        menu.advantage += menu.weight * error
        menu.weight *= gamma_lambda


@kernel
def learn(actor: Actor, memory: Record, table: Floats, steps: int, room: int) -> None:
    """Learn from the choices that have faded, and from more until there is `room` for so many."""
    while memory.pending:
        menu = memory.menus[memory.oldest]
        if menu.weight >= FAINTEST_TRACE and memory.pending + room <= PENDING:
            return
        reinforce(actor, menu, table, decayed(actor.entropy, steps))
        memory.oldest, memory.pending = (memory.oldest + 1) % PENDING, memory.pending - 1


@kernel
def reinforce(actor: Actor, menu: Record, table: Floats, entropy: float) -> None:
    """A step up the gradient of log π(chosen), as long as its advantage."""
    surprise = -menu.preferences[menu.chosen]
    for option in range(menu.options):
        surprise += menu.chances[option] * menu.preferences[option]
    step = actor.step_size * (menu.advantage + entropy * surprise)
    for option in range(menu.options):
        slope = (option == menu.chosen) - menu.chances[option]
        if abs(slope) > NEGLIGIBLE:
            change, chance = np.float32(step * slope), menu.chances[option]
            for t in range(menu.tilings):
                cell = table[np.uint32(menu.kinds[option]), np.uint32(menu.tiles[option, t])]
                cell[PREFERENCE] += change / np.sqrt(np.float32(HEAD_START) + cell[EXPERIENCE])
                cell[EXPERIENCE] += np.float32(chance * (1 - chance))
