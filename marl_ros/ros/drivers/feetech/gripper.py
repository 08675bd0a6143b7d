"""The gripper's servo. It is left alone, and limp, until a grip is asked for."""

from marl_ros.robots.arm.gripper import Jaws
from marl_ros.ros.drivers.arms import ArmTask
from marl_ros.ros.drivers.feetech import bus as registers
from marl_ros.ros.drivers.feetech.bus import TURN, Bus, BusError, Register, Status
from marl_ros.ros.drivers.feetech.servos import COUNTS, Joint, Servo, identify, joints_of

TORQUE_LIMIT = Register(48, 2)  # in thousandths of the stall torque; lost with the power
GRIP_TORQUE = 300
SPEED = 1.5  # rad/s


class GripperServo:
    """Its closed end is the end of its calibrated range. Raises BusError if it is not usable."""

    def __init__(self, bus: Bus, task: ArmTask, jaws: Jaws) -> None:
        hardware, name = task.settings.hardware, jaws.settings.joint
        self._bus, self._is_limited = bus, False
        self.id: int = hardware.servos.get(name, len(task.model.names) + 1)
        limit, sign = task.model.robot.joint_map[name].limit, -1 if name in hardware.reversed else 1
        if limit is None or self.id in (joint.servo for joint in joints_of(task)):
            raise BusError(f"{name} has no limits, or no servo of its own", "check hardware.servos")
        joint = Joint(name, self.id, sign, limit.lower, limit.upper)
        identify(bus, joint)
        lowest, highest = (bus.read(self.id, end) for end in (registers.LOWEST, registers.HIGHEST))
        if bus.read(self.id, registers.MODE) != 0 or not 0 < highest - lowest < TURN // 2:
            raise BusError(
                f"{name} (servo {self.id}) is not calibrated", "use LeRobot's calibration"
            )
        bus.count_one_turn(self.id)
        span = (highest - lowest) / COUNTS
        lower = limit.lower if jaws.settings.closed < jaws.settings.open else limit.upper - span
        self.servo = Servo(joint._replace(lower=lower, upper=lower + span), lowest, highest)

    def move(self, angle: float, status: Status) -> None:
        self.servo.check(status)
        if not (self._is_limited and status.torque):
            self._bus.write(self.id, TORQUE_LIMIT, GRIP_TORQUE)
            self._bus.write(self.id, registers.GOAL, status.position)  # or it would leap
            self._bus.write(self.id, registers.TORQUE, 1)
            self._is_limited = True
        self._bus.aim({self.id: (self.servo.count(angle), round(SPEED * COUNTS))})
