"""The quality of service of each kind of topic."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

_RELIABLE, _KEPT = ReliabilityPolicy.RELIABLE, DurabilityPolicy.TRANSIENT_LOCAL

RELIABLE = QoSProfile(depth=10, reliability=_RELIABLE)
SENSOR = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)  # matches either kind
LATCHED = QoSProfile(depth=1, reliability=_RELIABLE, durability=_KEPT)
# Kept for late joiners, so nodes may start in any order and edges may appear at any step.
MAIL = QoSProfile(depth=8, reliability=_RELIABLE, durability=_KEPT)
# On wall time a message that is sent again comes too late, and holds up those behind it.
PERISHABLE = QoSProfile(depth=8, reliability=ReliabilityPolicy.BEST_EFFORT)
