"""The kinds of real robot that there are drivers for."""

from marl_ros.tasks.hardware import ArmHardware, BasesHardware, HardwareSettings

# A task is offered the drivers that read its kind of `hardware` section.
DRIVERS: dict[str, tuple[type[HardwareSettings], str]] = {
    "ros2_control": (ArmHardware, "marl_ros.ros.hardware.ros2_control:Ros2Control"),
    "feetech": (ArmHardware, "marl_ros.ros.hardware.feetech.driver:Feetech"),
    "diff_drive": (BasesHardware, "marl_ros.ros.hardware.bases.driver:DiffDrive"),
}
EXTENDED = {("diff_drive", "soccer"): "marl_ros.ros.soccer.driver:SoccerDrive"}  # for one task
