"""Fixtures for all tests. No test's DDS traffic leaves this computer or meets another test's."""

import fcntl
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
# Compiled code and default policies are shared by all tests, and kept apart from the user's.
os.environ["XDG_CACHE_HOME"] = str(Path(__file__).parents[1] / ".test_cache")

DOMAINS = range(30, 101)


@pytest.fixture
def domain():
    """A ROS domain that no other running test has, set for this test and its processes."""
    pytest.importorskip("rclpy", reason="needs ROS 2, or the 'ros' extra")
    for number in DOMAINS:
        with Path(tempfile.gettempdir(), f"marl_ros-test-domain-{number}").open("w") as claim:
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            with mock.patch.dict(os.environ, ROS_DOMAIN_ID=str(number)):  # undoes `plan`'s too
                yield number
            return
    pytest.fail("every ROS domain is taken")


class Processes:
    """Runs `marl-ros` and other modules in a test's own folder."""

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def start(self, *words, program=(sys.executable, "-m", "marl_ros")):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.started.append(
            subprocess.Popen([*program, *map(str, words)], cwd=self.folder, **pipes)
        )
        return self.started[-1]

    def result(self, *words):
        """What a command that succeeds prints with `--json`."""
        process = self.start(*words, "--json")
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        return json.loads(output)

    def refusal(self, *words):
        """The message of a command that exits 2."""
        process = self.start(*words)
        output, errors = process.communicate()
        assert (process.returncode, output) == (2, ""), errors
        assert "Traceback" not in errors
        return errors

    @staticmethod
    def wait_for(process, text):
        """Read a process's standard error up to the first line with `text`, and return it."""
        seen = []
        for line in process.stderr:
            seen.append(line)
            if text in line:
                return line
        pytest.fail(f"it ended without saying {text!r}:\n{''.join(seen)}")


@pytest.fixture
def cli(tmp_path):
    processes = Processes(tmp_path)
    yield processes
    for process in processes.started:
        process.kill()
        process.wait()
        process.stdout.close()
        process.stderr.close()
