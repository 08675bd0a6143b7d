"""Discs in the plane that push each other: the players on their wheels, the ball, and the walls.

A substep finds what touches, and then settles the wheels' grip and the contacts' impulses by a few
rounds of projected Gauss-Seidel. So a player that leans on another has no torque left to turn with,
and a ball squeezed between two holds them apart. The constants are fitted to matches in PyBullet.
"""

import math

from marl_ros.arrays import Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.robots.plane import clamp, length, scaled, seen_along, square
from marl_ros.scenarios.soccer.pitch import BASE, GOAL_DEPTH, PERIOD, Pitch

SUBSTEPS = 6
SUBSTEP = PERIOD / SUBSTEPS
ROUNDS = 3
SKIN = 0.002  # m, within which two things are kept from closing faster than their gap allows
RECOVERY = 0.4  # the share of an overlap that a substep undoes
TRACTION, BRAKING, SIDE_GRIP = 3.6, 3.5, 5.0  # m/s² at most, of a wheel and across both
LEAN = 0.45  # the traction that the inner wheel loses for each m/s² of cornering

DISC = record(
    place=complex,
    velocity=complex,
    radius=float,
    lightness=float,  # a player's mass over its own; 0 for a wall
    bounce=float,  # the share of its speed into a player that it gets back,
    wall_bounce=float,  # and of that into a wall
    facing=complex,  # this and the rest are a player's
    turn=float,
    wanted=(float, (2,)),  # the speeds of the left and the right wheel,
    hold=(float, (2,)),  # the share of their usual grip that they have in this step,
    pushed=(float, (3,)),  # and what they, and the grip across them, have added in this substep
)
CONTACT = record(one=int, other=int, normal=complex, parting=float, impulse=float)


@kernel
def note(
    contact: Record,
    discs: Records,
    one: int,
    other: int,
    normal: complex,
    gap: float,
    bounce: float,
) -> None:
    """Write a contact whose `normal` points from `one` to `other`, with how fast they must part."""
    closing = seen_along(discs[one].velocity - discs[other].velocity, normal).real
    contact.one, contact.other, contact.normal, contact.impulse = one, other, normal, 0.0
    contact.parting = -gap / SUBSTEP
    if gap < 0:
        contact.parting = RECOVERY * contact.parting + bounce * max(closing, 0.0)


@kernel
def meet(contact: Record, discs: Records, one: int, other: int) -> bool:
    """Whether two discs touch. If so, the contact is written."""
    offset, apart = discs[other].place - discs[one].place, discs[one].radius + discs[other].radius
    if square(offset) > (apart + SKIN) * (apart + SKIN):
        return False
    distance, bounce = length(offset) + 1e-9, max(discs[one].bounce, discs[other].bounce)
    note(contact, discs, one, other, scaled(offset, 1 / distance), distance - apart, bounce)
    return True


@kernel
def meet_walls(pitch: Pitch, contacts: Records, count: int, discs: Records, one: int) -> int:
    """Add the contacts of a disc with the walls, which are the last disc. Returns the new count."""
    disc = discs[one]
    x, y, reach = abs(disc.place.real), abs(disc.place.imag), disc.radius + SKIN
    if x + reach < pitch.half_length and y + reach < pitch.half_width:
        return count
    to_post = complex(pitch.half_length - x, pitch.post - y)
    for wall in range(3):  # the side, the back of the net, and all that is beyond a post
        if wall < 2:
            way = 1 + 0j if wall else 1j
            distance = to_post.real + GOAL_DEPTH if wall else pitch.half_width - y
        elif min(to_post.real, to_post.imag) > 0:
            way, distance = scaled(to_post, 1 / length(to_post)), length(to_post)
        else:
            way = 1 + 0j if to_post.real > to_post.imag else 1j
            distance = max(to_post.real, to_post.imag)
        if distance < reach:
            normal = complex(
                math.copysign(way.real, disc.place.real), math.copysign(way.imag, disc.place.imag)
            )
            gap = distance - disc.radius
            note(contacts[count], discs, one, len(discs) - 1, normal, gap, disc.wall_bounce)
            count += 1
    return count


@kernel
def settle(contacts: Records, count: int, discs: Records, players: int) -> None:
    """Let the contacts push, and the wheels of the players in them push back."""
    for _ in range(ROUNDS):
        pressed = 0  # a bit for each player
        for k in range(count):
            contact = contacts[k]
            part(contact, discs)
            if contact.impulse > 0:
                pressed |= 1 << contact.one | 1 << contact.other
        if not pressed:
            return
        for k in range(players):
            if pressed >> k & 1:
                grip(discs[k])


@kernel
def part(contact: Record, discs: Records) -> None:
    """Push two things apart just as hard as they need. A contact never pulls."""
    one, other = discs[contact.one], discs[contact.other]
    lacking = contact.parting - seen_along(other.velocity - one.velocity, contact.normal).real
    impulse = max(lacking / (one.lightness + other.lightness), -contact.impulse)
    contact.impulse += impulse
    one.velocity -= scaled(contact.normal, impulse * one.lightness)
    other.velocity += scaled(contact.normal, impulse * other.lightness)


@kernel
def grip(player: Record) -> None:
    """Bring a player's wheels as near to their wanted speeds as their grip allows."""
    own, pushed = seen_along(player.velocity, player.facing), player.pushed
    spin, lean = player.turn * BASE.track / 2, LEAN * own.real * player.turn
    left = (
        wheel_push(pushed[0] + player.wanted[0] - own.real + spin, lean, player.hold[0]) - pushed[0]
    )
    right = (
        wheel_push(pushed[1] + player.wanted[1] - own.real - spin, -lean, player.hold[1])
        - pushed[1]
    )
    across = clamp(pushed[2] - own.imag, SIDE_GRIP * SUBSTEP) - pushed[2]
    pushed[0] += left
    pushed[1] += right
    pushed[2] += across
    player.velocity += player.facing * complex((left + right) / 2, across)
    player.turn += (right - left) * (1 / BASE.track)


@kernel
def wheel_push(needed: float, lean: float, hold: float) -> float:
    forwards = min(hold * TRACTION - lean, BASE.acceleration)
    return min(max(needed, -min(hold * BRAKING, BASE.acceleration) * SUBSTEP), forwards * SUBSTEP)
