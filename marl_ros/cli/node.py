"""`marl-ros-node`, the executable that the launch files start."""

import gc
import os
import signal
import sys
from itertools import takewhile

from marl_ros.errors import InputError
from marl_ros.ros.bringup.distribution import need_ros


def main() -> None:
    """`marl-ros-node ROLE [AGENT …] --ros-args …` runs one node, or those agents.

    `marl-ros-node arguments` and `marl-ros-node plan` answer `scenario.launch.py`.
    """
    gc.set_threshold(50_000)  # by default, collections during the imports take a tenth of the start
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or each node starts a thread a core
    try:
        match sys.argv[1:]:
            case ["arguments"]:
                from marl_ros.ros.bringup.launch_arguments import print_arguments

                print_arguments()
            case ["plan", arguments, path]:
                need_ros("marl_ros")
                from marl_ros.ros.bringup.launching import write_plan

                write_plan(arguments, path)
            case words:
                _run_node(words)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        pass


def _run_node(words: list[str]) -> None:
    signal.signal(signal.SIGINT, lambda *_: os._exit(0))  # until it spins, it has nothing to save
    from marl_ros.ros.bringup.running import ROLES, run_alone

    if not words or words[0] not in ROLES:
        sys.exit(f"usage: marl-ros-node {{{','.join(ROLES)}}} [AGENT ...] --ros-args ...")
    agents = list(takewhile(lambda word: not word.startswith("-"), words[1:]))
    run_alone(words[0], agents, sys.argv)
