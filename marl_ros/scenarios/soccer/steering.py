"""Getting to a place without the ball: what the referee, the scripts and the learners all use."""

from marl_ros.arrays import Floats, Record
from marl_ros.compiling import kernel
from marl_ros.robots.plane import angle, clamp, length, point, seen_along, unit
from marl_ros.scenarios.soccer.pitch import BASE, Pitch, inside
from marl_ros.scenarios.soccer.sight import (
    DEFENDER,
    KICK,
    WANTED_SPEED,
    WANTED_TURN,
    from_player,
    lane,
    mates,
    nearest_rival,
    own_place,
    rivals,
)

ARRIVED = 0.1  # m
BERTH, LOOK_AHEAD = 0.24, 0.5  # m, between the centres of players that pass each other
TURN_GAIN = 9.0  # 1/s


@kernel
def set_control(control: Floats, speed: float, turn: float, kick: float) -> None:
    control[WANTED_SPEED], control[WANTED_TURN], control[KICK] = speed, turn, kick


@kernel
def turn_rate(sight: Record, bearing: float) -> float:
    """What brings a bearing to zero soonest without overshooting."""
    return clamp(TURN_GAIN * bearing - 0.25 * sight.turn, BASE.max_turn_rate)


@kernel
def drive_to(sight: Record, where: complex, top_speed: float, control: Floats) -> None:
    """Turn towards a point, and go the faster the straighter ahead it is."""
    local = from_player(sight, where)
    ahead = max(unit(local).real, 0.0)
    set_control(control, top_speed * ahead * ahead, turn_rate(sight, angle(local)), 0.0)


@kernel
def take_up(sight: Record, where: complex, watched: complex, control: Floats) -> None:
    """Go and stand at a point, facing another."""
    distance = length(where - own_place(sight))
    if distance < ARRIVED:
        drive_to(sight, watched, 0.0, control)
    else:
        drive_to(sight, detour(sight, where), min(3 * distance, BASE.max_speed), control)


@kernel
def stride_to(sight: Record, where: complex, watched: complex, control: Floats) -> None:
    """As `take_up`, but backwards if the way leads away from what is watched."""
    at = own_place(sight)
    if length(where - at) < ARRIVED or seen_along(where - at, watched - at).real > 0:
        take_up(sight, where, watched, control)
    else:
        speed = min(3 * length(where - at), BASE.max_speed)
        drive_to(sight, 2 * at - detour(sight, where), -speed, control)


@kernel
def detour(sight: Record, where: complex) -> complex:
    """The point to head for so as to reach `where` around the first player in the way."""
    at, mate_count = own_place(sight), len(mates(sight))
    way, first = unit(where - at), min(length(where - at), LOOK_AHEAD)
    for other in range(mate_count + len(rivals(sight))):
        them = point(sight.mates[other] if other < mate_count else sight.rivals[other - mate_count])
        offset = seen_along(them - at, way)
        if 0 < offset.real < first and abs(offset.imag) < 2 * BASE.radius:
            first = offset.real
            where = them + unit(them - at) * complex(0, -BERTH if offset.imag > 0 else BERTH)
    return where


@kernel
def station(pitch: Pitch, sight: Record, player: int, role: int) -> complex:
    """Where a defender or a supporter stands. Those who share the role spread out by number."""
    ball, before = point(sight.ball), 0
    for mate in range(player):
        before += sight.roles[mate] == role
    if role == DEFENDER:
        goal = complex(-pitch.half_length, 0)
        out = min(max(0.5 * length(ball - goal), 0.55), 0.7 * pitch.half_length)
        aside = 0.25 * ((before + 1) // 2) * (1 if before % 2 else -1)
        return inside(pitch, goal + unit(ball - goal) * complex(out, aside), 0.2)
    wing = -1.0 if (ball.imag > 0) == (before % 2 == 0) else 1.0
    ahead = min(ball.real + 0.9, pitch.half_length - 0.8) - 0.7 * (before // 2)
    return inside(pitch, complex(ahead, 0.5 * wing * pitch.half_width), 0.2)


@kernel
def keepaway_corner(pitch: Pitch, k: int) -> complex:
    """The corners of the keepers' rectangle, in order round it."""
    return inside(pitch, complex(1.2 if k < 2 else -1.2, 1.0 if k % 3 else -1.0), 0.3)


@kernel
def open_spot(pitch: Pitch, sight: Record, player: int) -> complex:
    """In keepaway: the corner where a pass would be safest, and that no team-mate has."""
    at, ball = point(sight.mates[player]), point(sight.ball)
    best, highest = at, -100.0
    for k in range(4):
        spot = keepaway_corner(pitch, k)
        score = lane(sight, ball, spot) + 0.2 * length(nearest_rival(sight, spot))
        score -= 0.4 * length(spot - at) + 2 * max(1 - length(spot - ball), 0.0)
        for mate in mates(sight):
            score -= length(spot - point(sight.mates[mate])) < min(length(spot - at), 1.0)
        if score > highest:
            best, highest = spot, score
    return best
