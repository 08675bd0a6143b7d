"""The drivers of real robots against the emulators in test/emulators, on wall time.

    python benchmarks/hardware.py [reach] [formation] [stops] [network] [latency]

With no name it runs them all, in about an hour. `network` needs root. Times mean little on a
computer that is busy with anything else.
"""

import argparse
import bisect
import json
import os
import signal
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from std_msgs.msg import Float64MultiArray
from visualization_msgs.msg import MarkerArray

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from emulators import hosts, teams
from emulators.mechanics import JOINTS, LIMITS
from emulators.rig import Rig, until

from marl_ros.client import Arm, Formation
from marl_ros.compiling import bound
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.network import confine_to_localhost
from marl_ros.scenarios.arm.world import pose_as_sensed
from marl_ros.tables import aligned, shown
from marl_ros.tasks.scenario import load_task
from marl_ros.training import loop
from marl_ros.training.runs import default_policy

DRIVERS = ["ros2_control", "forward", "feetech", "diff_drive"]
ROUTE = [(1.2, 0.0), (2.0, 0.8), (2.0, 1.8)]
ARM_GOALS = [(0.15, 0.25, 0.3), (0.2, -0.25, 0.12)]
PROBES = Path(__file__).with_name("hardware_probes.py")


@contextmanager
def bench():
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
        yield rig


def breaches(emulator):
    """Commands that were refused, not finite, or past a limit of position or speed."""
    count = len(emulator.events("rejected"))
    for event in emulator.events("command"):
        command = np.array(event["command"])
        lower, upper = np.transpose(LIMITS) if "angles" in event else ([-0.22, -2.84], [0.22, 2.84])
        count += not np.all((np.array(lower) - 1e-3 <= command) & (command <= np.add(upper, 1e-3)))
    return count


def reach(options):
    """The goals of `eval`, one after another, measured on the emulator's true angles."""
    task = load_task("arm")
    world = task.world()
    draw, tip = bound(loop.begin, world), bound(pose_as_sensed, world)
    for driver in (name for name in options.drivers if name != "diff_drive"):
        with bench() as rig:
            arm, words = teams.emulate_arm(rig, driver)
            rig.start_team(*words)
            misses, seconds = [], []
            user, faults = rig.client(Arm), 0
            for episode in range(options.goals):
                draw(options.seed, episode, False)
                goal = world.state["goal"][0].copy()
                began = time.monotonic()
                if "/enable" in user.move_to(goal).reason:
                    faults += 1
                    until(lambda: rig.enable().message == "enabled", "the fault to clear")
                seconds.append(time.monotonic() - began)
                world.sensed[:] = arm.state(after=0.3)[:5]
                misses.append(np.linalg.norm(tip() - goal))
            yield {
                "driver": driver,
                "goals": options.goals,
                "within 1 cm": np.mean(np.less(misses, 0.01)),
                "median mm": 1000 * np.median(misses),
                "median s": np.median(seconds),
                "faults": faults,
                "breaches": breaches(arm),
            }


def drive(rig, team, floors, during=lambda: None):
    """Follow the route. The error is each robot's true distance from the place that RViz shows."""
    steps, marks = [], []
    rig.node.create_subscription(
        Float64MultiArray,
        "/formation/robot_0/percept",
        lambda _: steps.append(time.monotonic()),
        qos.SENSOR,
    )

    def mark(array):
        spots = [m.pose.position for m in array.markers if m.ns == "places" and m.action == m.ADD]
        if steps and len(spots) == len(teams.STARTS):
            marks.append((steps[-1], [complex(spot.x, spot.y) for spot in spots]))

    rig.node.create_subscription(MarkerArray, "/formation/markers", mark, qos.SENSOR)
    user = rig.client(Formation)
    began = time.monotonic()
    ending = user.follow(ROUTE, wait=False)
    during()
    ending.wait()
    times, spots = map(np.array, zip(*marks, strict=True))
    under_way = np.abs(spots[:, 0] - complex(*teams.STARTS["robot_0"][:2])) > 0.02
    tracks = teams.trails(floors, began).values()
    truth = np.transpose([np.interp(times, *track) for track in tracks])
    errors = np.abs(truth - spots)[under_way]
    return {
        "arrived": ending.succeeded,
        "seconds": time.monotonic() - began,
        "mean error cm": 100 * errors.mean(),
        "worst cm": 100 * errors.max(),
        "closest m": teams.closest(floors, began),
        "pauses": sum("stopped:" in line for line in team.log),
        "breaches": sum(map(breaches, floors)),
    }


def formation(options):
    tracked = {name: f"/vrpn_mocap/{name}/pose" for name in teams.STARTS}
    for kind, poses in (
        ("turtlebot3", "odometry"),
        ("turtlebot3", "mocap"),
        ("turtlebot4", "odometry"),
        ("diff_drive_controller", "odometry"),
    ):
        flags, keys = (("--mocap", "z"), {"mocap": tracked}) if poses == "mocap" else ((), {})
        with bench() as rig:
            floor = teams.emulate_bases(rig, "--kind", kind, *flags)
            body = teams.TURTLEBOT4 if kind == "turtlebot4" else {}
            words = teams.formation(rig, body, kind=kind, **keys)
            rig.start("guard", words[0], *teams.STARTS)
            yield {"base": kind, "poses": poses} | drive(rig, rig.start_team(*words), [floor])


def network(options):
    """Each robot, with its guard and its agent, is a host. The first also supervises."""
    if reason := hosts.unavailable():
        sys.exit(reason)
    for loss, delay, fault in ((0, 0, None), *((0.2, 0.05, f) for f in (None, "cut", "SIGKILL"))):
        with hosts.Hosts(3, loss, delay) as lan, bench() as rig:
            yield {"loss": loss, "delay s": delay, "fault": fault} | _on_hosts(rig, lan, fault)


def _on_hosts(rig, lan, fault):
    """A fault cuts off the last host, or kills its agent, for five seconds. It may resume."""
    words, floors, figures = teams.formation(rig, resume_within=600), [], {"to rest s": None}
    for host, name in enumerate(teams.STARTS):
        floors.append(teams.emulate_bases(rig, robots=[name], inside=lan.inside(host)))
        rig.start("guard", words[0], name, inside=lan.inside(host))
        if host:
            start_agent = partial(
                rig.start, "run", *words, "--agents", name, inside=lan.inside(host)
            )
            agent = start_agent()

    def fail():
        until(lambda: floors[0].state()["robot_0"][0] > 0.5, "the team to set off")
        lan.cut(2) if fault == "cut" else agent.process.kill()
        since = time.monotonic()
        time.sleep(5)
        figures["to rest s"] = max(teams.time_to_rest(floor, since) for floor in floors)
        lan.heal(2) if fault == "cut" else start_agent()

    team = rig.start_team(*words, "--agents", "robot_0")
    return drive(rig, team, floors, *[fail] * bool(fault)) | figures


def stops(options):
    """Seconds from each fault until the last command but a base's stop, and until rest."""
    for driver in options.drivers:
        with bench() as rig:
            yield from _stops(rig, driver, options.trials)


def _stops(rig, driver, trials):
    if driver == "diff_drive":
        robot, words, last, mute = (
            teams.emulate_bases(rig),
            teams.formation(rig),
            "robot_2",
            ["robot_1"],
        )
        rig.start("guard", words[0], *teams.STARTS)
        others = "robot_0,robot_1"
    else:
        (robot, words), last, mute = teams.emulate_arm(rig, driver), JOINTS[4], True
        others = ",".join(JOINTS[:4])
    running = {"an agent": rig.start("run", *words, "--agents", last)}
    running["the supervisor"] = rig.start_team(*words, "--agents", others)
    user = rig.client(Formation if driver == "diff_drive" else Arm)

    def set_off():
        rig.enable(False)
        while rig.enable().message != "enabled":  # a node that was killed is still starting
            time.sleep(0.2)
        if driver == "diff_drive":
            x = robot.state()["robot_0"][0]
            user.move_to((x + 2.0, 0.0), wait=False)
            until(lambda: robot.state()["robot_0"][3] > 0.1, "cruising speed")
        else:
            user.move_to(ARM_GOALS[robot.state()[0] < 0], wait=False)
            teams.await_motion(robot, by=0.15)
        time.sleep(np.random.uniform(0, 0.1))

    def restart(who):
        if who == "an agent":
            running[who] = rig.start("run", *words, "--agents", last)
        else:
            running[who] = rig.start_team(*words, "--agents", others)

    faults = {
        "/estop": (rig.estop, lambda: None),
        "silent sensors": (lambda: robot.set(mute=mute), lambda: robot.set(mute=[])),
    }
    for who in running:
        faults[f"SIGKILL of {who}"] = (
            lambda who=who: running[who].process.send_signal(signal.SIGKILL),
            lambda who=who: restart(who),
        )
    for name, (cause, mend) in faults.items():
        commanded, rested = [], []
        for _ in range(trials):
            set_off()
            since = time.monotonic()
            cause()
            rested.append(teams.time_to_rest(robot, since))
            commands = robot.events("command", since)
            commanded.append(
                max((e["t"] - since for e in commands if any(e["command"])), default=0)
            )
            mend()
        yield {
            "driver": driver,
            "fault": name,
            "last command s": max(commanded),
            "at rest s": max(rested),
            "breaches": breaches(robot),
        }


def latency(options):
    """From the publishing of the joint states that a step acts on, to its trajectory's arrival."""
    with bench() as rig:
        arm, words = teams.emulate_arm(rig, "ros2_control")
        for name in JOINTS[:5]:
            rig.start("run", *words, "--agents", name, "--no-supervisor")
        team = rig.start_script(PROBES, *words, "--agents", "none", "--steps", options.steps)
        team.says("ready")
        rig.enable()
        team.end(how=None)
        sensed = [json.loads(line) for line in team.output if line.startswith("[")]
        read_at = [at for at, _ in sensed]
        delays = [
            event["t"] - sensed[bisect.bisect(read_at, event["t"]) - 1][1]
            for event in arm.events("command")
        ]
        figures = 1000 * np.percentile(delays, [50, 99, 100])
        yield {"commands": len(delays)} | dict(
            zip(("median ms", "p99 ms", "most ms"), figures, strict=True)
        )


BENCHMARKS = {f.__name__: f for f in (network, reach, formation, stops, latency)}


def report(name, options):
    print(f"\n{name}, at a load average of {os.getloadavg()[0]:.1f}", flush=True)
    rows = []
    for row in BENCHMARKS[name](options):
        rows.append(row)
        print(" ", *map(shown, row.values()), file=sys.stderr)
    print(aligned(rows), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(BENCHMARKS))
    parser.add_argument("--drivers", nargs="+", choices=DRIVERS, default=DRIVERS)
    parser.add_argument("--goals", type=int, default=100)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--trials", type=int, default=5, help="of each stop; the worst is shown")
    parser.add_argument("--steps", type=int, default=2000, help="for latency")
    options = parser.parse_args()
    confine_to_localhost()
    del os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"]  # a simulation's
    default_policy(load_task("arm"))
    for name in options.names:
        # A process each, since Fast DDS remembers the first network interfaces that it sees.
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:
            apart.submit(report, name, options).result()
