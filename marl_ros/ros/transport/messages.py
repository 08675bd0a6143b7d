"""The messages that the nodes of any task exchange, and their topics."""

from marl_ros.arrays import record
from marl_ros.coordination.agent import NOBODY, TRUNCATED, Learner
from marl_ros.ros.nodes.parameters import Parameters
from marl_ros.ros.transport.wire import Format

DISMISSED = TRUNCATED + 1  # the phase that ends a run: agents save, and answer when they have
ROLL_CALL = DISMISSED + 1  # on hardware, in place of a step: agents answer, and take no turn
# On hardware, for a step that an agent has no part in: it answers, and keeps its traces. The
# percept's reward is the number of the last step that it did have a part in.
SITS_OUT = ROLL_CALL + 1
COPIES = 3  # of each message on hardware, when nodes are spread over a network that loses some

RESET = Format("reset", record(seed=float, training=float), {"seed": range(2**53)})
CONTACTS = Format("contacts", record(steps_with_contact=float))


class Mail:
    """The formats that depend on the task and the learner."""

    def __init__(self, learner: Learner, parameters: Parameters | None = None) -> None:
        copies = (
            (COPIES if parameters.spread else 1) if parameters and parameters.on_hardware else 0
        )
        spec, anyone = learner.spec, range(NOBODY, len(learner.names))
        whole = {
            "phase": range((SITS_OUT if copies else DISMISSED) + 1),
            "action": range(spec.actions),
            **dict.fromkeys(("parents", "children", "followed"), anyone),
            **learner.indices,
        }
        self.percept = Format("percept", spec.percept, whole, copies)
        self.decision = Format("decision", spec.decision, whole, copies)
        self.command = Format(
            "command", learner.command, whole | {"sweep": range(0, learner.sweeps, 2)}, copies
        )
        self.evaluation = Format(
            "evaluation", learner.evaluation, whole | {"sweep": range(1, learner.sweeps, 2)}, copies
        )
