"""A task for differential-drive bases, which gets its whole ROS side from the shared parts."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from marl_ros.files import shipped
from marl_ros.robots.bases import Base, BaseSettings
from marl_ros.robots.urdf import read_urdf
from marl_ros.ros.drivers.diff_drive.settings import BASE_DRIVERS, BasesHardware
from marl_ros.tasks.task import Task, TaskSettings


class BasesSettings(TaskSettings):
    base: BaseSettings = BaseSettings()
    hardware: BasesHardware = BasesHardware()


OwnSettings = TypeVar("OwnSettings", bound=BasesSettings)


class BasesTask(Task[OwnSettings]):
    """Its world has the rows of `robots.bases`: in `command` one for each agent, and in `sensed`
    those and then one for each of `objects`.

    That gives it a PyBullet world, `/NAME/odom` and `/NAME/cmd_vel`, TF, RViz and the
    `diff_drive` driver.
    """

    Settings = BasesSettings
    interface = "marl_ros.ros.robots.bases_interface:INTERFACE"
    simulator = "marl_ros.physics.bases_simulator:BasesSimulator"
    drivers = BASE_DRIVERS
    objects: Sequence[str] = ()  # things that are tracked but not driven, such as a box

    @property
    def base(self) -> Base:
        return self.settings.base.base()

    def models(self) -> Mapping[str, Any]:
        """The URDFs that RViz shows, by the name of each agent and of any of the objects."""
        return dict.fromkeys(self.agents, read_urdf(shipped("urdf", "burger.urdf.xacro")))

    def circles(self, world: Any) -> Sequence[tuple[complex, float]]:
        """The centre and radius of each goal that RViz marks on the floor."""
        return ()
