"""Whether a ros2_control controller would obey, by its parameters and its manager's diagnostics."""

import time
from collections.abc import Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node

from marl_ros.ros.drivers.preflight import Finding
from marl_ros.ros.transport import qos

ASK_EVERY = 2.0  # s, since it may have been restarted


class ControllerCheck:
    """It never blocks, so that a run and the doctor can both use it."""

    def __init__(self, node: Node, commands: str, joints: Sequence[str], ordered: bool) -> None:
        """`commands` is the controller's topic, and `ordered` says that it carries no names."""
        self._name = commands.rpartition("/")[0]
        self._joints, self._ordered = list(joints), ordered
        self._parameters = node.create_client(GetParameters, f"{self._name}/get_parameters")
        self._asked: list[Any] = []
        self._asked_at, self._state = -ASK_EVERY, ""
        self._values: dict[str, Any] = {}
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, qos.SENSOR)

    @property
    def is_waiting(self) -> bool:
        """Whether it has parameters to give, and has yet to give them."""
        self._ask()
        return self._parameters.service_is_ready() and "joints" not in self._values

    def findings(self) -> list[Finding]:
        self._ask()
        found, name = [], self._name
        if self._state:
            switch = f"ros2 control switch_controllers --activate {name.rpartition('/')[2]}"
            found.append(Finding(name, f"is {self._state}", None if self._is_active else switch))
        if joints := self._values.get("joints"):
            ours = self._joints
            fits = joints == ours if self._ordered else sorted(joints) == sorted(ours)
            remedy = None if fits else f"set hardware.joints: [{', '.join(joints)}]"
            found.append(Finding(name, f"controls {', '.join(joints)}", remedy))
        if self._values.get("interpolation_method") == "none":
            remedy = "set it to splines, or use a forward controller"
            found.append(Finding(name, "has interpolation_method: none", remedy))
        return found

    @property
    def _is_active(self) -> bool:
        return self._state == "active"

    def _ask(self) -> None:
        """One name at a time, since a node that lacks one of several answers for none."""
        if time.monotonic() < self._asked_at + ASK_EVERY or not self._parameters.service_is_ready():
            return
        self._asked_at = time.monotonic()
        for answer in self._asked:
            self._parameters.remove_pending_request(answer)
        self._asked = [self._request(name) for name in ("interpolation_method", "joints")]

    def _request(self, name: str) -> Any:
        def keep(answer: Any) -> None:
            values = answer.result().values
            self._values[name] = values and (
                list(values[0].string_array_value) or values[0].string_value
            )

        answer = self._parameters.call_async(GetParameters.Request(names=[name]))
        answer.add_done_callback(keep)
        return answer

    def _on_report(self, report: DiagnosticArray) -> None:
        key = f"{self._name.rpartition('/')[2]}.state"
        for status in report.status:
            if status.name.endswith("Controllers Activity"):
                self._state = next((v.value for v in status.values if v.key == key), self._state)
