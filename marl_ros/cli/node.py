"""`marl-ros-node`, the executable that the launch files start."""

import gc
import os
import signal
import sys
from itertools import takewhile

from marl_ros.errors import InputError


def main() -> None:
    """`marl-ros-node ROLE [AGENT …] --ros-args …`: one node, or those agents."""
    signal.signal(signal.SIGINT, lambda *_: os._exit(0))  # until it spins, it has nothing to save
    gc.set_threshold(50_000)  # by default, collections during the imports take a tenth of the start
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or each node starts a thread a core
    from marl_ros.ros.bringup.running import ROLES, run_alone

    if len(sys.argv) < 2 or sys.argv[1] not in ROLES:
        sys.exit(f"usage: marl-ros-node {{{','.join(ROLES)}}} [AGENT ...] --ros-args ...")
    agents = list(takewhile(lambda word: not word.startswith("-"), sys.argv[2:]))
    try:
        run_alone(sys.argv[1], agents, sys.argv)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
