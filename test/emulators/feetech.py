"""Six STS3215 servos behind a pseudo-terminal, after Feetech's packet format and register table."""

import argparse
import os
import select
import time
import tty
from pathlib import Path

from emulators.device import take_orders, tell
from emulators.mechanics import COUNT, JOINTS, LIMITS, STIFFNESS, TOP_SPEED, Mechanics

PING, READ, WRITE, SYNC_READ, SYNC_WRITE, EVERYONE = 1, 2, 3, 0x82, 0x83, 0xFE
MODEL, LOWEST, HIGHEST, OFFSET, TORQUE, GOAL, SPEED, POSITION = 3, 9, 11, 31, 40, 42, 46, 56
PHASE, GAIN, ACCELERATION, MOST_ACCELERATION, TORQUE_LIMIT = 18, 21, 41, 85, 48
MOUNTS = [3900, 150, 2047, 1000, 4095, 2500]  # each encoder's count at its joint's zero
TICK = 0.005  # s
USB_LATENCY = 0.001  # s


def packet(*body):
    return bytes([0xFF, 0xFF, *body, ~sum(body) & 0xFF])


class Servo:
    def __init__(self, mount, limits, calibrated):
        self.memory, self.mount = bytearray(128), mount
        self.aim = None  # where its own speed ramp has got to, in counts
        self[MODEL], self[HIGHEST] = 777, 4095
        self.memory[GAIN] = 32
        if calibrated:
            lower, upper = (round(angle / COUNT) for angle in limits)
            offset = (mount + (lower + upper) // 2 + 1) % 4096 - 2048
            self[OFFSET] = abs(offset) | (offset < 0) << 11
            self[LOWEST], self[HIGHEST] = self.reading(lower), self.reading(upper)

    def __getitem__(self, address):
        return int.from_bytes(self.memory[address : address + 2], "little")

    def __setitem__(self, address, value):
        self.memory[address : address + 2] = value.to_bytes(2, "little")

    def reading(self, counts):
        offset = (self[OFFSET] & 0x7FF) * (-1 if self[OFFSET] & 0x800 else 1)
        return (counts + self.mount - offset) % 4096

    def position(self, counts):
        """With bit 4 of its phase set, it has counted a turn more."""
        return self.reading(counts) + 4096 * bool(self.memory[PHASE] & 0x10)

    def goal(self):
        return min(max(self[GOAL], self[LOWEST]), self[HIGHEST])

    def setpoint(self, counts, span):
        """In radians. It goes by the numbers, so never across 4095/0, however far round that is."""
        self[POSITION], at = self.position(counts), self.reading(counts)
        if self.memory[TORQUE] != 1:
            self.aim = None
            return None
        aim = at if self.aim is None else self.aim
        stride = (self[SPEED] or TOP_SPEED / COUNT) * span
        self.aim = aim + min(max(self.goal() - aim, -stride), stride)
        return (counts + self.aim - at) * COUNT


class Bus:
    mute = False
    powered = True  # without power a servo is mute, and comes back with no torque
    jammed = ()  # joints, by number
    jaw_stops_at = -9.0  # the angle at which the gripper meets something
    corrupt_every = 0  # replies
    flags = 0  # the error byte of every reply
    hand = None  # angles that a person moves limp joints towards

    def __init__(self, calibrated):
        self.now = time.monotonic()
        self.arm, self.replies = Mechanics(self.now), 0
        self.servos = {j + 1: Servo(MOUNTS[j], LIMITS[j], calibrated) for j in range(len(JOINTS))}

    def advance(self):
        span, self.now = time.monotonic() - self.now, time.monotonic()
        for servo in self.servos.values():
            servo.memory[TORQUE] *= self.powered
        self.arm.jammed = self.jammed
        self.arm.stiffness = [STIFFNESS * s.memory[GAIN] / 32 for s in self.servos.values()]
        pairs = zip(self.servos.values(), self.arm.counts(), strict=True)
        setpoints = [servo.setpoint(counts, span) for servo, counts in pairs]
        self.arm.advance(self.now, setpoints)
        self.arm.angles[-1] = max(self.arm.angles[-1], self.jaw_stops_at)
        for j, wanted in enumerate(self.hand or ()):
            if setpoints[j] is None:
                self.arm.angles[j] += min(max(wanted - self.arm.angles[j], -0.03), 0.03)
        tell(state=self.arm.angles, torque=[s.memory[TORQUE] for s in self.servos.values()])

    def answer(self, target, instruction, body):
        if instruction == SYNC_WRITE:
            for start in range(2, len(body), body[1] + 1):
                self.write(body[start], body[0], body[start + 1 : start + 1 + body[1]])
            pairs = zip(self.servos.values(), self.arm.counts(), strict=True)
            goals = [(n + s[GOAL] - s.reading(n) if s.aim else n) * COUNT for s, n in pairs]
            tell(command=goals, angles=self.arm.angles)
            return b""
        if instruction == SYNC_READ:
            tell(polled=True)
            return b"".join(self.reply(servo, *body[:2]) for servo in body[2:])
        if instruction == WRITE:
            self.write(target, body[0], body[1:])
        return self.reply(target, *(body if instruction == READ else (0, 0)))

    def write(self, servo, address, data):
        if servo in self.servos:
            self.servos[servo].memory[address : address + len(data)] = data
            if address <= TORQUE:
                tell(wrote=[servo, address, list(data)])
            elif address in (ACCELERATION, MOST_ACCELERATION, TORQUE_LIMIT):
                tell(tuned=[servo, address, list(data)])

    def reply(self, servo, address, size):
        if servo not in self.servos or self.mute or not self.powered:
            return b""
        data = self.servos[servo].memory[address : address + size]
        reply = bytearray(packet(servo, size + 2, self.flags, *data))
        self.replies += 1
        if self.corrupt_every and self.replies % self.corrupt_every == 0:
            reply[-2] ^= 0x04
        return reply

    def serve(self, line):
        pending = b""
        while True:
            if time.monotonic() >= self.now + TICK:
                self.advance()
            if select.select([line], [], [], TICK)[0]:
                pending += os.read(line, 1024)
            while len(pending) > 3 and len(pending) >= pending[3] + 4:
                request = pending[: pending[3] + 4]
                sound = len(request) >= 6 and request == packet(*request[2:-1])
                pending = pending[len(request) if sound else 1 :]
                if sound and (reply := self.answer(request[2], request[4], request[5:-1])):
                    time.sleep(USB_LATENCY + len(reply) * 10 / 1e6)
                    os.write(line, reply)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=Path, help="where to put a link to the pseudo-terminal")
    parser.add_argument("--uncalibrated", action="store_true")
    parser.add_argument("--used", action="store_true", help="multi-turn, and with LeRobot's gain")
    options = parser.parse_args()
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    options.port.unlink(missing_ok=True)
    options.port.symlink_to(os.ttyname(theirs))
    bus = Bus(calibrated=not options.uncalibrated)
    for servo in bus.servos.values() if options.used else ():
        servo.memory[PHASE], servo.memory[GAIN] = 0x10, 16
    take_orders(bus)
    bus.serve(ours)
