"""The teams that do not learn: the baseline, two other styles, and a random one."""

from typing import NamedTuple

from marl_ros.arrays import Floats, Record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import NOBODY
from marl_ros.learning.randomness import Stream, between, uniform
from marl_ros.robots.plane import angle, clamp, length, point, scaled, seen_along, unit
from marl_ros.scenarios.soccer.pitch import BASE, PASS_SPEED, SHOT_SPEED, Pitch, inside
from marl_ros.scenarios.soccer.sight import (
    CHASER,
    DEFENDER,
    DRIBBLE,
    INTERCEPT,
    KEEP_GOAL,
    KEEPAWAY,
    KEEPER,
    KICK,
    PASS,
    ROLE,
    SHOOT,
    SUPPORTER,
    TACKLE,
    corner,
    from_player,
    guard_point,
    lane,
    mates,
    meeting_point,
    nearest_rival,
    number,
    own_place,
    ranks,
)
from marl_ros.scenarios.soccer.steering import (
    detour,
    drive_to,
    open_spot,
    set_control,
    station,
    take_up,
    turn_rate,
)

AIM = 0.07  # m beside its target, within which a kick is taken
KEEPER_AREA = 0.45  # m from the guard point, within which a keeper stops running for it


class Style(NamedTuple):
    chasers: int  # how many go for the ball while the team does not hold it
    supports: bool  # whether spare players go forward, or stay back, while it does
    shooting_range: float  # m
    shooting_lane: float  # the least `lane` to shoot through
    passing_lane: float  # and to pass through
    pressure: float  # m to a rival, within which the holder gets rid of the ball
    wariness: float  # m to a rival in the way, within which the holder goes round it


class Passing(NamedTuple):
    """The scripted choice in keepaway: hold until pressed, then pass to the most open team-mate."""

    pressure: float  # m to a taker
    room_weight: float  # of a metre between the receiver and the nearest taker, against the lane
    turn_weight: float  # of a radian that the holder must turn


@kernel
def play_scripted(
    pitch: Pitch, style: Style, passing: Passing, sight: Record, given: int, control: Floats
) -> None:
    """Play any game by hand-written rules: choose a skill and its target, and carry it out.

    In a match it takes the `given` role, unless that is NOBODY.
    """
    skill, target, role = INTERCEPT, point(sight.target), CHASER
    if sight.game < KEEPAWAY and sight.rival_count == 0:
        skill = int(sight.game) if sight.holds and number(sight) == 0 else INTERCEPT
    elif sight.game == KEEPAWAY:
        if sight.holds and sight.mate_count > sight.rival_count:
            receiver, pressed = scripted_receiver(passing, sight)
            kick_at(sight, point(sight.mates[receiver]), PASS_SPEED if pressed else 0.0, control)
            control[ROLE] = role
            return
        if sight.mate_count > sight.rival_count and ranks(sight)[0] > 0:
            role = SUPPORTER
    elif sight.holds:
        skill, target = choose_play(pitch, style, sight)
    elif sight.game == KEEP_GOAL:
        role = KEEPER if point(sight.target).real < 0 else CHASER
    else:
        role = choose_role(style, sight) if given == NOBODY else given
    control[ROLE] = role
    if role == KEEPER and length(guard_point(pitch, sight) - own_place(sight)) < KEEPER_AREA:
        keep_goal(pitch, sight, control)
    elif role != CHASER:
        take_up(sight, post_of(pitch, sight, number(sight), role), point(sight.ball), control)
    elif skill in (SHOOT, PASS):
        kick_at(sight, target, SHOT_SPEED if skill == SHOOT else PASS_SPEED, control)
    elif skill == DRIBBLE:
        drive_to(sight, target, BASE.max_speed, control)
    else:
        intercept(pitch, sight, control)


@kernel
def post_of(pitch: Pitch, sight: Record, player: int, role: int) -> complex:
    """Where a player that is not after the ball belongs."""
    if role == KEEPER:
        return guard_point(pitch, sight)
    if sight.game == KEEPAWAY:
        return open_spot(pitch, sight, player)
    return station(pitch, sight, player, role)


@kernel
def choose_role(style: Style, sight: Record) -> int:
    nearer, deeper = ranks(sight)
    if nearer == 0:
        return CHASER
    if deeper == 0:
        return KEEPER
    if nearer < style.chasers and sight.possession < 1:
        return CHASER
    attacking = sight.possession > 0 or (sight.possession == 0 and sight.ball[0] > 0)
    stays_back = deeper == 1 and sight.mate_count > 3
    return SUPPORTER if style.supports and attacking and not stays_back else DEFENDER


@kernel
def choose_play(pitch: Pitch, style: Style, sight: Record) -> tuple[int, complex]:
    """Shoot if the goal is open; when pressed, pass or clear; else carry the ball round them."""
    at, facing = own_place(sight), point(sight.facing)
    shot, shot_lane, best = 0j, 0.0, -100.0
    for side in (-1.0, 1.0):
        clear = lane(sight, at, corner(pitch, side))
        score = clear + 0.3 * seen_along(unit(corner(pitch, side) - at), facing).real
        if score > best:
            shot, shot_lane, best = corner(pitch, side), clear, score
    if length(shot - at) < style.shooting_range and shot_lane > style.shooting_lane:
        return SHOOT, shot
    rival = nearest_rival(sight, at)
    if length(rival) < style.pressure:
        for mate in mates(sight):
            there = point(sight.mates[mate])
            upfield = sight.roles[mate] == SUPPORTER and length(there - at) > 0.6
            if upfield and lane(sight, at, there) > style.passing_lane:
                return PASS, there
        if shot_lane > 0:
            return SHOOT, shot
    way = unit(complex(pitch.half_length - 0.4, 0) - at)
    if length(rival) < style.wariness and seen_along(rival, way).real > 0:
        way *= complex(0.5, -0.87 if seen_along(rival, way).imag > 0 else 0.87)
    return DRIBBLE, inside(pitch, at + scaled(way, 0.8), 0.25)


@kernel
def scripted_receiver(passing: Passing, sight: Record) -> tuple[int, bool]:
    """The team-mate to turn to in keepaway, and whether to pass now."""
    at, best, highest = own_place(sight), 0, -100.0
    for mate in mates(sight):
        if mate != number(sight):
            there = point(sight.mates[mate])
            score = lane(sight, at, there) + passing.room_weight * length(
                nearest_rival(sight, there)
            )
            score -= passing.turn_weight * abs(angle(from_player(sight, there)))
            if score > highest:
                best, highest = mate, score
    return best, length(nearest_rival(sight, at)) < passing.pressure


@kernel
def intercept(pitch: Pitch, sight: Record, control: Floats) -> None:
    """Run to meet the ball, but wait facing one that is coming anyway."""
    ball, rolling = point(sight.ball), point(sight.rolling)
    course = seen_along(own_place(sight) - ball, unit(rolling))
    coming = length(rolling) > 0.7 and course.real > 0 and abs(course.imag) < 0.09
    near = length(course) < TACKLE
    where = ball if coming or near else meeting_point(pitch, sight)
    drive_to(sight, detour(sight, where), 0.3 if coming else BASE.max_speed, control)


@kernel
def kick_at(sight: Record, target: complex, speed: float, control: Floats) -> None:
    drive_to(sight, target, 0.0, control)
    local = from_player(sight, target)
    if local.real > 0 and abs(local.imag) < AIM:
        control[KICK] = speed


@kernel
def keep_goal(pitch: Pitch, sight: Record, control: Floats) -> None:
    """Stand side on, and run forwards or backwards along the goal line."""
    error, facing = guard_point(pitch, sight) - own_place(sight), point(sight.facing)
    along = 1j if facing.imag > 0 else -1j
    speed = clamp(7 * seen_along(error, facing).real - 0.3 * sight.speed, BASE.max_speed)
    back_to_line = clamp(6 * error.real, 1.0) * clamp(5 * speed, 1.0)
    set_control(
        control, speed, turn_rate(sight, angle(seen_along(along + back_to_line, facing))), 0.0
    )


@kernel
def play_randomly(stream: Stream, control: Floats) -> None:
    speed, turn = between(stream, -0.5, 1.0), between(stream, -1.0, 1.0)
    kick = SHOT_SPEED if uniform(stream) < 0.3 else 0.0
    set_control(control, speed * BASE.max_speed, turn * BASE.max_turn_rate, kick)
    control[ROLE] = CHASER
