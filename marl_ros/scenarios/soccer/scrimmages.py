"""Scrimmages: short stretches of a match, in which choices and roles are learned.

Most are attacks, since a match has too few moments with the ball in reach of the goal.
"""

from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.learning.randomness import below, between, uniform
from marl_ros.robots.plane import angle, length, write
from marl_ros.scenarios.soccer.game import (
    AWAY,
    HOME,
    PLAYING,
    Game,
    any_angle,
    anywhere,
    around,
    bring_on,
    give_ball,
    is_free,
)
from marl_ros.scenarios.soccer.pitch import BASE
from marl_ros.scenarios.soccer.referee import line_up

SCRIMMAGE_STEPS, ATTACK_STEPS = 100, 35
KICK_OFF_SHARE, ATTACK_SHARE = 0.08, 0.75  # the others start from anywhere
ROOM = 3 * BASE.radius  # between players, at the start


@kernel
def set_up_scrimmage(game: Game) -> None:
    state, stream, players = game.state[0], game.stream, game.players
    chance = uniform(stream)
    attack = chance > 1 - ATTACK_SHARE
    state.lasts = ATTACK_STEPS if attack else SCRIMMAGE_STEPS
    if chance < KICK_OFF_SHARE:
        line_up(game, HOME if uniform(stream) < 0.5 else AWAY)
        state.stage = PLAYING
        return
    keeper = below(stream, players) if players > 1 else NOBODY
    holder = (keeper + 1 + below(stream, max(players - 1, 1))) % players if attack else NOBODY
    ball = upfield(game) if attack else anywhere(game, 0.1)
    for player in range(2 * players):
        if player == holder:
            bring_on(game, player, ball, any_angle(game))
        else:
            where = starting_place(game, player, player % players == keeper, attack, ball)
            bring_on(game, player, where, angle(ball - where) + between(stream, -1.0, 1.0))
    write(game.bodies.ball, ball)
    if attack or uniform(stream) < 0.5:
        give_ball(game, holder if attack else below(stream, 2 * players))


@kernel
def starting_place(game: Game, player: int, keeps: bool, attack: bool, ball: complex) -> complex:
    """In goal, if that is free. Otherwise in an attack, the rivals are near the ball."""
    at_home = player < game.players
    where = complex((0.25 - game.pitch.half_length) * (1 if at_home else -1), 0)
    chosen = keeps
    while not (chosen and is_free(game, where, ROOM) and length(where - ball) > ROOM):
        chosen = True
        if attack and uniform(game.stream) < 0.95:  # not always, or a full corner would never do
            where = upfield(game) if at_home else around(game, ball, ROOM, 1.3)
        else:
            where = anywhere(game, 0.25)
    return where


@kernel
def upfield(game: Game) -> complex:
    """The more advanced of two random places."""
    one, other = anywhere(game, 0.25), anywhere(game, 0.25)
    return one if one.real > other.real else other
