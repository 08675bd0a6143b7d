"""What a player sees and what it asks of its robot, and what anyone can read off the scene.

A sight is what an overhead camera gives, turned so that the player's team attacks towards +x.
"""

import math

from marl_ros.arrays import Floats, Record, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.robots.plane import clamp, length, point, scaled, seen_along, square, unit
from marl_ros.scenarios.soccer.pitch import BASE, MOST_PLAYERS, TOUCH, Pitch, inside

SKILLS = ("intercept", "dribble", "shoot", "pass", "keep_goal")
GAMES = (*SKILLS, "keepaway", "scrimmage", "match")  # a skill's game is its drill
INTERCEPT, DRIBBLE, SHOOT, PASS, KEEP_GOAL, KEEPAWAY, SCRIMMAGE, MATCH = range(len(GAMES))
STOPPED = len(GAMES)  # in a sight, while the referee restarts play

ROLES = ("chaser", "supporter", "defender", "keeper")
CHASER, SUPPORTER, DEFENDER, KEEPER = range(len(ROLES))

CONTROL_SIZE = 4
WANTED_SPEED, WANTED_TURN, KICK, ROLE = range(CONTROL_SIZE)

FACING, PACE = 2, 4  # in a row of a team, after its place
_XY, _TEAM = (float, (2,)), (float, (MOST_PLAYERS, PACE + 1))
SIGHT = record(
    game=float,
    number=float,  # the player's own, in its team
    facing=_XY,
    speed=float,
    turn=float,
    holds=float,  # whether the ball is in its mouth
    ball=_XY,
    rolling=_XY,  # the ball's velocity, from its last two poses
    possession=float,  # 1 while its team holds the ball, -1 while the other does, else 0
    attacking=float,  # 1 if its team was the last to hold the ball alone
    target=_XY,  # in a drill
    mate_count=float,
    rival_count=float,
    mates=_TEAM,  # itself included
    roles=(float, (MOST_PLAYERS,)),  # theirs, as of the last step
    rivals=_TEAM,
)

POST_MARGIN = 0.11  # m inside a post, where shots are aimed
GOAL_LINE_GAP = 0.17  # m in front of the goal line, where a keeper runs
GOAL_SIDE, TACKLE = 0.2, 0.22  # m from the ball: where a tackler runs to, and turns in from
CHASER_HEAD_START = 0.15  # m, so that two players about as near do not keep swapping


@kernel
def number(sight: Record) -> int:
    return min(max(int(sight.number), 0), MOST_PLAYERS - 1)


@kernel
def mates(sight: Record) -> range:
    return range(min(int(sight.mate_count), MOST_PLAYERS))


@kernel
def rivals(sight: Record) -> range:
    return range(min(int(sight.rival_count), MOST_PLAYERS))


@kernel
def same_scene(one: Record, other: Record) -> bool:
    """Whether two sights agree on the ball and the teams, as those of team-mates do."""
    same = (
        point(one.ball) == point(other.ball)
        and point(one.rolling) == point(other.rolling)
        and (one.possession, one.attacking) == (other.possession, other.attacking)
        and (one.mate_count, one.rival_count) == (other.mate_count, other.rival_count)
    )
    for player in range(MOST_PLAYERS if same else 0):
        for k in range(PACE + 1):
            same &= one.mates[player, k] == other.mates[player, k]
            same &= one.rivals[player, k] == other.rivals[player, k]
    return bool(same)


@kernel
def own_place(sight: Record) -> complex:
    return point(sight.mates[number(sight)])


@kernel
def from_player(sight: Record, where: complex) -> complex:
    """A point in the player's own frame."""
    return seen_along(where - own_place(sight), point(sight.facing))


@kernel
def facing_of(player: Floats) -> complex:
    return complex(player[FACING], player[FACING + 1])


@kernel
def nearest_to(team: Floats, members: range, where: complex) -> int:
    nearest, least = 0, math.inf
    for k in members:
        if square(point(team[k]) - where) < least:
            nearest, least = k, square(point(team[k]) - where)
    return nearest


@kernel
def nearest_rival(sight: Record, where: complex) -> complex:
    """The offset of the rival nearest to `where`."""
    return point(sight.rivals[nearest_to(sight.rivals, rivals(sight), where)]) - where


@kernel
def lane(sight: Record, start: complex, end: complex) -> float:
    return lane_past(sight.rivals, rivals(sight), start, end, 0.0)


@kernel
def lane_past(team: Floats, members: range, start: complex, end: complex, delay: float) -> float:
    """How clear a straight path is: the least, over a team, of the way to it per metre along it.

    Below 0 it is blocked already, and at 1 nobody is anywhere near. Each first runs on for `delay`
    seconds, but not past the start.
    """
    reach, clearest = length(end - start), 1.0
    way = scaled(end - start, 1 / (reach + 1e-9))
    for k in members:
        offset = point(team[k]) - start
        if delay:
            run = min(delay * team[k, PACE], max(length(offset) - TOUCH, 0.0))
            offset += scaled(facing_of(team[k]), run)
        offset = seen_along(offset, way)
        along = min(abs(offset.real), reach)
        gap = max(abs(offset.imag), offset.real - reach) - TOUCH
        behind = 100.0 * (offset.real <= 0)  # in place of a branch, which is unpredictable
        clearest = min(clearest, (gap + behind) / (along + 0.3))
    return clearest


@kernel
def corner(pitch: Pitch, side: float) -> complex:
    """The point to shoot at, inside the left post for a `side` of 1 and the right for -1."""
    return complex(pitch.half_length, side * (pitch.post - POST_MARGIN))


@kernel
def catching_point(sight: Record) -> complex:
    """About where the player could first reach the ball."""
    at, ball, rolling = own_place(sight), point(sight.ball), point(sight.rolling)
    slowing, reach = 1 - 0.05 * (1 + length(rolling)), 0.05
    for _ in range(10):
        if square(ball - at) < (reach + TOUCH) * (reach + TOUCH):
            break
        rolling = scaled(rolling, slowing)
        ball += scaled(rolling, 0.15)
        reach += 0.13 * BASE.max_speed
    return ball


@kernel
def meeting_point(pitch: Pitch, sight: Record) -> complex:
    """Where a scripted chaser runs: to the ball, or goal side of a rival that has it."""
    ball = catching_point(sight)
    return inside(pitch, ball + goal_side(pitch, ball) if cuts_off(sight) else ball, 0.03)


@kernel
def goal_side(pitch: Pitch, ball: complex) -> complex:
    return scaled(unit(-pitch.half_length - ball), GOAL_SIDE)


@kernel
def cuts_off(sight: Record) -> bool:
    """Whether a rival has the ball, and it is still too far to go straight for."""
    far = square(point(sight.ball) - own_place(sight)) > TACKLE * TACKLE
    return far and sight.possession < 0 and sight.game > KEEPAWAY


@kernel
def is_shot(sight: Record) -> bool:
    """Whether the ball is on its way towards the player's own goal line."""
    return bool(sight.rolling[0] < -0.8)


@kernel
def guard_point(pitch: Pitch, sight: Record) -> complex:
    """Where a keeper is in the way of the ball, or of a shot from where the ball is."""
    ball, rolling = point(sight.ball), point(sight.rolling)
    line = GOAL_LINE_GAP - pitch.half_length
    across = ball.imag * 0.4 / (max(ball.real - line, 0.0) + 0.4)
    if is_shot(sight):
        across = ball.imag + rolling.imag * (line - ball.real) / rolling.real
    return complex(line, clamp(across, pitch.post - 0.08))


@kernel
def ranks(sight: Record) -> tuple[int, int]:
    """How many team-mates are nearer the ball, and how many, but for the nearest, are deeper."""
    me, mine = number(sight), way_to_ball(sight, number(sight))
    nearer, nearest, least = 0, NOBODY, mine
    for mate in mates(sight):
        way = way_to_ball(sight, mate)
        nearer += way < mine
        if way < least:
            nearest, least = mate, way
    deeper = 0
    for mate in mates(sight):
        deeper += mate != nearest and sight.mates[mate, 0] < sight.mates[me, 0]
    return nearer, deeper


@kernel
def place_in_team(sight: Record) -> int:
    """0 for the player nearest the ball, and for the others their rank by depth, from 1."""
    nearer, deeper = ranks(sight)
    return 0 if nearer == 0 else min(1 + deeper, MOST_PLAYERS - 1)


@kernel
def way_to_ball(sight: Record, mate: int) -> float:
    soon = point(sight.ball) + scaled(point(sight.rolling), 0.4)
    head_start = CHASER_HEAD_START if sight.roles[mate] == CHASER else 0.0
    return length(soon - point(sight.mates[mate])) - head_start
