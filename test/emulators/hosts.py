"""Computers on one switch, as network namespaces, with loss, delay and partitions. Needs root."""

import ctypes
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from unittest import mock

from marl_ros.files import shipped

TOOLS = {
    "ip": "iproute2",
    "nft": "nftables",
    "vde_switch": "vde-switch",
    "wirefilter": "vde-wirefilter",
}
# The emulators too take our profile: shared memory would go round the network under test.
ENVIRONMENT = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
    "FASTRTPS_DEFAULT_PROFILES_FILE": str(shipped("config", "network.xml")),
}


def unavailable():
    """Why this computer cannot have them, if it cannot."""
    if missing := [package for tool, package in TOOLS.items() if not shutil.which(tool)]:
        return f"network namespaces need {', '.join(missing)}"
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        return "network namespaces need root"
    return None


def run(*words, script=None):
    subprocess.run(list(map(str, words)), input=script, text=True, check=True)


def _enter(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
        raise OSError(ctypes.get_errno(), "cannot enter a network namespace")


class Hosts(ExitStack):
    """While it is open, this thread and what it starts are on host 0, and reach only the others.

    `loss` and `delay` are for a packet's way from any host to any other.
    """

    def __init__(self, count, loss=0.0, delay=0.0):
        super().__init__()
        self.names = [f"marl-ros-{os.getpid()}-{host}" for host in range(count)]
        self.loss, self._switch = loss, f"marl-ros-{os.getpid()}-switch"
        with ExitStack() as on_failure:
            on_failure.push(self)
            self._build(delay)
            on_failure.pop_all()

    def inside(self, host):
        """What goes before a command to run it on a host."""
        return "ip", "netns", "exec", self.names[host]

    def cut(self, host):
        self._drop(host, 1.0)

    def heal(self, host):
        self._drop(host, self.loss)

    def _drop(self, host, share):
        """A host that hears nothing also says nothing."""
        rules = f"""
            flush ruleset
            table ip faults {{
              chain in {{
                type filter hook input priority 0
                iifname eth0 numgen random mod 1001 < {round(1000 * share)} drop
                {"iifname eth0 drop" * (share == 1)}
              }}
              chain out {{
                type filter hook postrouting priority 0
                {"oifname eth0 drop" * (share == 1)}
              }}
            }}"""
        run(*self.inside(host), "nft", "-f", "-", script=rules)

    def _build(self, delay):
        for name in (self._switch, *self.names):
            run("ip", "netns", "add", name)
            self.callback(run, "ip", "netns", "delete", name)
        self._ip(self._switch, "link add lan up type bridge mcast_snooping 0")
        for host, name in enumerate(self.names):
            self._ip(self._switch, f"link add port{host} up type veth peer name eth0 netns {name}")
            self._ip(
                name,
                "link set lo up",
                f"link set eth0 address 02:00:00:00:00:{host + 1:02x} up",
                f"address add 10.77.0.{host + 1}/24 dev eth0",
                "route add 224.0.0.0/4 dev eth0",
                *(
                    f"neighbour add 10.77.0.{n} lladdr 02:00:00:00:00:{n:02x} dev eth0"
                    for n in range(1, len(self.names) + 1)
                ),
            )
            if delay:
                self._slow_link(host, delay / 2)
            else:
                self._ip(self._switch, f"link set port{host} master lan")
            self.heal(host)
        self.callback(_enter, self.enter_context(open("/proc/thread-self/ns/net")))  # noqa: SIM115
        with open(f"/run/netns/{self.names[0]}") as first:
            _enter(first)
        self.enter_context(mock.patch.dict(os.environ, ENVIRONMENT))

    def _slow_link(self, host, delay):
        """Through VDE's wirefilter, which needs no netem in the kernel."""
        self._ip(
            self._switch,
            f"link add side{host} up type bridge mcast_snooping 0",
            f"tuntap add near{host} mode tap",
            f"tuntap add far{host} mode tap",
            f"link set port{host} master side{host}",
            f"link set near{host} master side{host} up",
            f"link set far{host} master lan up",
        )
        hub = f"{self.enter_context(tempfile.TemporaryDirectory())}/hub"
        self._daemon("vde_switch", "--hub", "--tap", f"near{host}", "--sock", hub)
        while not os.path.exists(f"{hub}/ctl"):
            time.sleep(0.01)
        self._daemon("wirefilter", "-v", f"{hub}:tap://far{host}", "-d", f"{1000 * delay:g}")

    def _daemon(self, *words):
        """Both of them end when their standard input does."""
        command = ["ip", "netns", "exec", self._switch, *words]
        daemon = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self.enter_context(daemon)
        self.callback(daemon.kill)

    @staticmethod
    def _ip(namespace, *commands):
        run("ip", "-netns", namespace, "-batch", "-", script="\n".join(commands))
