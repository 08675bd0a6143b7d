"""Soccer's episodes: the curriculum, what each player sees, and the coordination graph."""

from typing import NamedTuple

from marl_ros.arrays import Floats, Ints, Record, Records
from marl_ros.compiling import kernel, kernels
from marl_ros.coordination.agent import FIRST, NOBODY
from marl_ros.learning.randomness import next_bits, restart
from marl_ros.robots.bases import SPEED, TURN, heading, position
from marl_ros.robots.plane import length, point, scaled, seen_along, write
from marl_ros.scenarios.soccer import drills, model, referee
from marl_ros.scenarios.soccer.game import AWAY, HOME, PLACING, PLAYING, Game, clear_pitch, side_of
from marl_ros.scenarios.soccer.pitch import MOST_PLAYERS, PASS_SPEED, PERIOD, in_mouth
from marl_ros.scenarios.soccer.safety import filter_control
from marl_ros.scenarios.soccer.scripts import Passing, Style, play_randomly, play_scripted
from marl_ros.scenarios.soccer.sight import (
    CHASER,
    FACING,
    KEEP_GOAL,
    KEEPAWAY,
    KEEPER,
    MATCH,
    PACE,
    ROLE,
    SCRIMMAGE,
    STOPPED,
    guard_point,
    own_place,
)


class Rules(NamedTuple):
    game: int
    lessons: Ints  # for each skill and keepaway, the episode of training that ends it
    commanded_sides: int  # whose graph follows the ball: 0 if the home team is a chain instead


class Scripts(NamedTuple):
    """How the sides play when no agent does."""

    styles: tuple[Style, Style]
    passing: Passing
    away_is_random: bool


@kernels
class SoccerWorld(NamedTuple):
    sensed: Floats  # each player's state, and the ball's place
    command: Floats  # each player's speed and turn rate, their kicks, and the ball's placement
    order: Ints
    outcome: Records
    game: Game
    rules: Rules
    scripts: Scripts
    sights: Records  # scratch, for the baseline and the referee

    def begin(self, seed: int, episode: int, training: bool) -> None:
        game, state, outcome = self.game, self.game.state[0], self.outcome[0]
        restart(game.stream, seed, 2 * episode + training)
        game.bodies.noise[0] = next_bits(game.stream)
        state.game = lesson(self.rules, episode) if training else self.rules.game
        state.training, state.attack, state.stage = training, 1.0, PLAYING
        state.pupil, state.partner, state.target = episode % game.players, NOBODY, 0j
        state.clock, state.kicker, state.attackers = -1, NOBODY, NOBODY
        state.commanders[HOME] = state.commanders[AWAY] = NOBODY
        state.holders[HOME] = state.holders[AWAY] = NOBODY
        for player in range(len(self.order)):
            state.roles[player], state.holds[player] = CHASER, False
        for k in range(len(self.command)):
            self.command[k] = 0.0
        outcome.game = state.game
        outcome.steps = outcome.success = outcome.scored = outcome.conceded = 0
        outcome.passes = outcome.restarts = outcome.contacts = 0
        clear_pitch(game)
        if state.game == MATCH:
            state.attack = -1.0 if episode % 2 else 1.0
            referee.line_up(game, episode // 2 % 2)
        else:
            drills.set_up(game)

    def perceive(self, percepts: Records) -> int:
        game, state = self.game, self.game.state[0]
        state.clock += 1
        follow_ball(game)
        for player in game.bodies.present:
            if player != NOBODY:
                look(game, player, percepts[player].sight)
        if state.game == MATCH:
            phase, reward = referee.referee_match(game)
        else:
            keeper, off_guard = percepts[state.pupil].sight, 0.0
            if state.game == KEEP_GOAL:
                off_guard = length(guard_point(game.pitch, keeper) - own_place(keeper))
            phase, reward = drills.judge(game, off_guard)
        if state.clock == 0:
            phase, reward = FIRST, 0.0
        for player in range(len(percepts)):
            percept = percepts[player]
            percept.phase, percept.reward = phase, reward if player < game.players else 0.0
            percept.sight.game = state.game if state.stage == PLAYING else STOPPED
        connect(self, percepts)
        return phase

    def baseline(self, decisions: Records) -> None:
        game, scripts, sight = self.game, self.scripts, self.sights[0]
        for player in game.bodies.present:
            if player != NOBODY:
                side, control = side_of(game, player), decisions[player].control
                look(game, player, sight)
                sight.game, decisions[player].followed = game.state[0].game, NOBODY
                if side == AWAY and scripts.away_is_random:
                    play_randomly(game.stream, control)
                else:
                    style = scripts.styles[side]
                    play_scripted(game.pitch, style, scripts.passing, sight, NOBODY, control)

    def actuate(self, decisions: Records) -> None:
        game, state, bodies = self.game, self.game.state[0], self.game.bodies
        for player in bodies.present:
            if player != NOBODY:
                control = decisions[player].control
                if state.stage != PLAYING:
                    look(game, player, self.sights[0])
                    referee.marshal(game, player, self.sights[0], control)
                filter_control(game, player, control)
                state.roles[player] = control[ROLE]
                if bodies.kicks[player] > 0 and state.stage == PLAYING:
                    state.kicker, state.kicked_at = player, state.clock
                    state.passed = bodies.kicks[player] == PASS_SPEED and player < game.players
        bodies.placement[0] = state.stage == PLACING
        write(bodies.placement[1:], state.anchor if state.stage == PLACING else 0j)

    def advance(self) -> None:
        model.advance(self.game.pitch, self.game.bodies)


@kernel
def lesson(rules: Rules, episode: int) -> int:
    """The game of an episode of training: for matches, each layer in turn."""
    if rules.game != MATCH:
        return rules.game
    for game in range(len(rules.lessons)):
        if episode < rules.lessons[game]:
            return game
    return SCRIMMAGE


@kernel
def follow_ball(game: Game) -> None:
    """Work out how the ball moves, who holds it, and who commands.

    The holder commands until someone else has held the ball for a step, so that a receiver
    evaluates the pass before the edge turns round.
    """
    state, bodies, ball = game.state[0], game.bodies, point(game.bodies.ball)
    state.rolling = scaled(ball - state.last_ball, 1 / PERIOD) if state.clock else 0j
    state.last_ball = ball
    for side in (HOME, AWAY):
        if state.holders[side] != NOBODY or state.holders[1 - side] != NOBODY:
            state.commanders[side] = state.holders[side]
    state.holders[HOME] = state.holders[AWAY] = NOBODY
    for player in bodies.present:
        if player != NOBODY:
            robot, side = bodies.robots[player], side_of(game, player)
            state.holds[player] = in_mouth(seen_along(ball - position(robot), heading(robot)))
            if state.holds[player]:
                state.holders[side] = player
                if state.kicker != NOBODY:
                    received = state.passed and state.kicker != player and side == HOME
                    game.outcome[0].passes += received
                    state.kicker = NOBODY
    for side in (HOME, AWAY):
        if state.commanders[side] == NOBODY:
            state.commanders[side] = state.holders[side]
        if state.holders[side] != NOBODY and state.holders[1 - side] == NOBODY:
            state.attackers = side


@kernel
def connect(world: SoccerWorld, percepts: Records) -> None:
    """Draw an edge from each side's commander to every team-mate but the keeper."""
    game, state = world.game, world.game.state[0]
    count, in_play = 0, state.game >= KEEPAWAY and state.stage == PLAYING
    for player in range(len(percepts)):
        world.order[player] = percepts[player].parents[0] = NOBODY
        for port in range(MOST_PLAYERS):
            percepts[player].children[port] = NOBODY
    for side in (HOME, AWAY):
        if not in_play or side >= world.rules.commanded_sides:
            state.commanders[side] = NOBODY
        if state.commanders[side] != NOBODY:
            world.order[count] = state.commanders[side]
            count += 1
    for player in game.bodies.present:
        commander = state.commanders[side_of(game, player)]
        if player != NOBODY and player != commander:
            world.order[count] = player
            count += 1
            if commander != NOBODY and state.roles[player] != KEEPER:
                percepts[player].parents[0] = commander
                percepts[commander].children[player % game.players] = player
    if world.rules.commanded_sides == 0:
        for player in range(1, game.players):
            percepts[player].parents[0], percepts[player - 1].children[0] = player - 1, player


@kernel
def see(robot: Floats, turned: float, row: Floats) -> None:
    facing = scaled(heading(robot), turned)
    write(row, scaled(position(robot), turned))
    row[FACING], row[FACING + 1], row[PACE] = facing.real, facing.imag, robot[SPEED]


@kernel
def look(game: Game, player: int, sight: Record) -> None:
    state, bodies, side = game.state[0], game.bodies, side_of(game, player)
    turned, robot = state.attack if side == HOME else -state.attack, bodies.robots[player]
    mates = rivals = 0
    for other in bodies.present:
        if other == NOBODY:
            break
        if side_of(game, other) != side:
            see(bodies.robots[other], turned, sight.rivals[rivals])
            rivals += 1
            continue
        if other == player:
            sight.number = mates
        see(bodies.robots[other], turned, sight.mates[mates])
        sight.roles[mates] = state.roles[other]
        mates += 1
    sight.mate_count, sight.rival_count = mates, rivals
    write(sight.facing, scaled(heading(robot), turned))
    sight.speed, sight.turn, sight.holds = robot[SPEED], robot[TURN], state.holds[player]
    write(sight.ball, scaled(point(bodies.ball), turned))
    write(sight.rolling, scaled(state.rolling, turned))
    write(sight.target, scaled(state.target, turned))
    sight.attacking = state.attackers == side
    sight.possession = int(state.holders[side] != NOBODY) - int(state.holders[1 - side] != NOBODY)
