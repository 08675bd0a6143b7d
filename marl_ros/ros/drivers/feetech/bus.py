"""The servos' registers, through the makers' SDK. Every exchange is tried a few times."""

import fcntl
import termios
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from marl_ros.errors import InputError

try:
    from scservo_sdk import COMM_SUCCESS, GroupSyncRead, GroupSyncWrite, PortHandler, sms_sts
except ImportError as error:  # the unrelated feetech-servo-sdk has the same module name
    raise InputError(
        "the feetech driver needs ftservo-python-sdk: install this package's 'feetech' extra"
    ) from error

TRIES = 3
READ_WAIT = 0.002  # s; with the SDK's own 0, it spins while it waits for a reply
WRITE_WAIT = 0.1  # s
TURN = 4096  # counts
LARGEST_OFFSET = 2047
MULTI_TURN = 0x10  # the bit of PHASE that makes positions count on past a whole turn
# By their bits in a reply, each with its remedy.
ALARMS = {
    1: ("a voltage out of range", "check the power supply and its plug against the servo's rating"),
    2: ("a faulty angle sensor", "switch the power off and on, or replace the servo"),
    4: ("overheating", "let it cool"),
    8: ("overcurrent", "free it, or lighten its load"),
    32: ("overload", "free it, or lighten its load"),
}

Answer = TypeVar("Answer")


class Register(NamedTuple):
    address: int
    size: int


MODEL, LOWEST, HIGHEST, OFFSET = Register(3, 2), Register(9, 2), Register(11, 2), Register(31, 2)
MODE, TORQUE, GOAL, LOCK = Register(33, 1), Register(40, 1), Register(42, 2), Register(55, 1)
POSITION, PHASE, GAIN = Register(56, 2), Register(18, 1), Register(21, 1)
ACCELERATION, MOST_ACCELERATION = Register(41, 1), Register(85, 1)
USUAL_GAIN, QUICKEST = 32, 254


class BusError(InputError):
    """The bus or a servo is not working."""

    def __init__(self, seen: str, remedy: str) -> None:
        super().__init__(f"{seen}; {remedy}")
        self.seen, self.remedy = seen, remedy


class Status(NamedTuple):
    position: int
    torque: bool
    alarms: int  # bits of ALARMS


class Bus:
    def __init__(self, port: str) -> None:
        self.port = port
        self._line = PortHandler(port)
        self._sdk = sms_sts(self._line)
        self.open()

    def open(self) -> None:
        """Also after the cable was out."""
        try:
            self._line.openPort()
            self._line.ser.timeout, self._line.ser.write_timeout = READ_WAIT, WRITE_WAIT
            fcntl.flock(self._line.ser, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            self.close()
            raise BusError(
                f"a second driver is refused: {self.port} is in use", "stop the other"
            ) from error
        except (OSError, termios.error) as error:
            raise BusError(
                f"cannot open {self.port}: {error.__context__ or error}",
                "set hardware.port to one of /dev/serial/by-id/*, and join the group dialout",
            ) from error

    def close(self) -> None:
        self._line.closePort()

    def read(self, servo: int, register: Register) -> int:
        def ask() -> int | None:
            data, result, _ = self._sdk.readTxRx(servo, *register)
            whole = result == COMM_SUCCESS and len(data) == register.size
            return int.from_bytes(data, "little") if whole else None

        return self._insist(ask, lambda: [servo])

    def write(self, servo: int, register: Register, value: int) -> None:
        def tell() -> bool | None:
            data = list(value.to_bytes(register.size, "little"))
            return self._sdk.writeTxRx(servo, *register, data)[0] == COMM_SUCCESS or None

        self._insist(tell, lambda: [servo])

    def offset(self, servo: int) -> int:
        """What the servo takes off its encoder's count."""
        return int(self._sdk.scs_tohost(self.read(servo, OFFSET), 11))

    def count_one_turn(self, servo: int) -> None:
        if (phase := self.read(servo, PHASE)) & MULTI_TURN:
            self.write(servo, PHASE, phase & ~MULTI_TURN)

    def tune(self, servo: int) -> None:
        """Follow ramps closely, whatever was set before. LeRobot halves the gain, doubling sag."""
        for register in (MOST_ACCELERATION, ACCELERATION):
            self.write(servo, register, QUICKEST)
        if 0 < self.read(servo, GAIN) < USUAL_GAIN:
            self.write(servo, GAIN, USUAL_GAIN)

    def store(self, servo: int, offset: int, lowest: int, highest: int) -> None:
        """Write a calibration, and position mode, into the servo's permanent memory."""
        if abs(offset) > LARGEST_OFFSET:  # it would run into the sign bit
            raise BusError(
                f"servo {servo}: the offset {offset} is beyond ±{LARGEST_OFFSET}",
                "nothing was stored",
            )
        self.write(servo, LOCK, 0)
        self.write(servo, MODE, 0)
        self.write(servo, OFFSET, self._sdk.scs_toscs(offset, 11))
        self.write(servo, LOWEST, lowest)
        self.write(servo, HIGHEST, highest)
        self.write(servo, LOCK, 1)

    def poll(self, servos: Sequence[int]) -> list[Status]:
        """Each servo's status, in one exchange."""
        reader = GroupSyncRead(self._sdk, TORQUE.address, sum(POSITION) - TORQUE.address)
        for servo in servos:
            reader.addParam(servo)

        def mute() -> list[int]:
            return [servo for servo in servos if not reader.isAvailable(servo, *POSITION)[0]]

        def ask() -> list[Status] | None:
            reader.txRxPacket()
            return None if mute() else [self._status(reader, servo) for servo in servos]

        return self._insist(ask, mute)

    def aim(self, goals: Mapping[int, tuple[int, int]]) -> None:
        """Send each servo a position and a speed, in counts and counts a second."""
        writer = GroupSyncWrite(self._sdk, GOAL.address, 6)
        for servo, (position, speed) in goals.items():
            words = position, 0, max(speed, 1)  # a speed of 0 would be no limit
            writer.addParam(servo, [byte for word in words for byte in word.to_bytes(2, "little")])
        self._insist(lambda: writer.txPacket() == COMM_SUCCESS or None, lambda: list(goals))

    def _status(self, reader: GroupSyncRead, servo: int) -> Status:
        _, flags = reader.isAvailable(servo, *POSITION)
        return Status(
            self._sdk.scs_tohost(reader.getData(servo, *POSITION), 15),
            reader.getData(servo, *TORQUE) == 1,
            flags,
        )

    def _insist(self, ask: Callable[[], Answer | None], mute: Callable[[], list[int]]) -> Answer:
        for _ in range(TRIES):
            self._line.is_using = False  # the SDK leaves this set after an exception
            try:
                if (answer := ask()) is not None:
                    return answer
            except (OSError, termios.error) as error:
                raise BusError(f"{self.port} has gone", "check its cable") from error
        servos = ", ".join(map(str, mute()))
        raise BusError(
            f"no sound reply from servo {servos} on {self.port} in {TRIES} tries",
            "check the power, the cables and hardware.servos",
        )
