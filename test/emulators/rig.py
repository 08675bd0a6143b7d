"""For tests and benchmarks: emulators and `marl-ros` as processes, and a user's console."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import rclpy
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Bool
from std_srvs.srv import SetBool

from marl_ros.client.connection import Connection

PATIENCE = 240  # s; a first start trains a policy
EVERYTHING = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)


def until(condition, what="a condition", patience=PATIENCE):
    """The condition's first true value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return value


class Process:
    """Keeps the lines that it prints."""

    def __init__(self, command, folder):
        paths = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
        self.process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *map(str, command)],  # so that none is left behind
            cwd=folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
            text=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )
        self.output, self.log, self._read = [], [], 0
        streams = (self.process.stdout, self.output), (self.process.stderr, self.log)
        self._readers = [threading.Thread(target=self._keep, args=pair) for pair in streams]
        for reader in self._readers:
            reader.start()

    @staticmethod
    def _keep(stream, lines):
        with stream:
            for line in stream:
                lines.append(line)

    def says(self, *texts, patience=PATIENCE):
        """Wait for the next line of its log that has one of the texts."""

        def found():
            over = not self._readers[1].is_alive()
            while self._read < len(self.log):
                self._read += 1
                if any(text in self.log[self._read - 1] for text in texts):
                    return self.log[self._read - 1]
            assert not over, f"it ended without saying {texts}:\n{''.join(self.log)}"
            return None

        try:
            return until(found, patience=patience)
        except TimeoutError:
            raise TimeoutError(f"it did not say {texts}:\n{''.join(self.log)}") from None

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def end(self, how=signal.SIGKILL):
        """Its exit code. With `how` as None, it is waited for."""
        if how:
            self.process.send_signal(how)
        self.process.wait()
        for reader in self._readers:
            reader.join()
        self.process.stdin.close()
        return self.process.returncode


class Emulator(Process):
    def __init__(self, command, folder):
        super().__init__(command, folder)
        self._events, self._parsed = [], 0

    def started(self):
        until(lambda: self.events("state") or self.process.poll() is not None, "an emulator")
        assert self.events("state"), "".join(self.log)
        return self

    def events(self, kind, since=0.0):
        lines = self.output[self._parsed :]
        self._parsed += len(lines)
        self._events += (json.loads(line) for line in lines if line[0] == "{")  # or it is DDS's
        first = len(self._events)
        while first and self._events[first - 1]["t"] >= since:
            first -= 1
        return [event for event in self._events[first:] if kind in event]

    def state(self, after=0.0):
        """The truth, once so many seconds of it have passed."""
        then = time.monotonic() + after
        return until(lambda: self.events("state", then), "the emulator")[0]["state"]

    def set(self, **attributes):
        """Returns when it took effect."""
        asked = time.monotonic()
        self.type(json.dumps(attributes))
        return until(lambda: self.events("obeyed", asked), "the emulator")[0]["t"]


class Rig(ExitStack):
    """Whatever it starts ends with it."""

    def __init__(self, folder, **settings):
        """`settings` has keys for every scenario of a task."""
        super().__init__()
        self.folder, self.settings = folder, settings
        context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("console", context=context, enable_rosout=False)
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        self._publishers = {
            "/estop": self.node.create_publisher(Bool, "/estop", 10, event_callbacks=quiet)
        }
        self.processes = []
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._over = threading.Event()
        spinner = threading.Thread(target=self._spin)
        spinner.start()
        self.callback(context.shutdown)
        self.callback(self.node.destroy_node)
        self.callback(self._executor.shutdown)
        self.callback(spinner.join)
        self.callback(self._over.set)

    def _spin(self):
        while not self._over.is_set():
            self._executor.spin_once(timeout_sec=0.1)

    def emulate(self, device, *words, inside=()):
        command = *inside, sys.executable, "-m", f"emulators.{device}", *words
        return self._own(Emulator, *command).started()

    def start(self, *words, inside=()):
        return self._own(Process, *inside, sys.executable, "-m", "marl_ros", *words)

    def start_script(self, *words):
        return self._own(Process, sys.executable, *words)

    def start_team(self, *words):
        """`marl-ros run` on real robots, once it is ready and has been enabled."""
        team = self.start("run", *words)
        team.says("ready")
        answer = self.enable()
        assert answer.success, answer.message
        return team

    def _own(self, kind, *command):
        process = kind(command, self.folder)
        self.processes.append(process)
        self.callback(process.end)
        return process

    def record(self, kind, topic):
        """A list that fills with a topic's messages."""
        messages = []
        self.node.create_subscription(kind, topic, lambda heard: messages.append(heard), EVERYTHING)
        return messages

    def publish(self, topic, message, listeners=1):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(type(message), topic, 10)
        publisher = self._publishers[topic]
        until(lambda: publisher.get_subscription_count() >= listeners, f"a listener to {topic}")
        publisher.publish(message)

    def client(self, kind):
        """One of `marl_ros.client`'s."""
        return self.enter_context(kind(patience=PATIENCE))

    @cached_property
    def _user(self):
        return self.client(Connection)

    @cached_property
    def _enable(self):
        return self._user.node.create_client(SetBool, "/enable")

    def enable(self, on=True):
        """The service's answer."""
        return self._user.call(self._enable, SetBool.Request(data=on))

    def estop(self):
        self.publish("/estop", Bool(data=True))
