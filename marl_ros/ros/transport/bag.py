"""A rosbag2 in MCAP, which is a whole one at every moment, so that a kill leaves it readable."""

import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml
from mcap.data_stream import RecordBuilder
from mcap.records import DataEnd, Footer
from mcap.writer import MCAP0_MAGIC, Writer
from rclpy.qos import QoSProfile

from marl_ros.errors import InputError
from marl_ros.files import check_writable, claim
from marl_ros.ros.transport.network import type_name

CHUNK = 64_000  # bytes of messages that are written together, and that a kill may lose
DESCRIBE_EVERY = 5.0  # s between updates of the counts in metadata.yaml
_NEVER = {"sec": 9223372036, "nsec": 854775807}
_SPELLINGS = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}


def claim_bag(folder: Path) -> None:
    """Refuse a folder that is in use, before the run and not after it."""
    check_writable(folder / "metadata.yaml")
    if (folder.exists() and any(folder.iterdir())) or not claim(folder / "metadata.yaml"):
        raise InputError(f"{folder}: it is not empty; record into a new folder")


class Bag:
    """`about` is kept as the bag's custom data. A failed write ends it, but not the run."""

    def __init__(self, folder: Path, about: Mapping[str, str]) -> None:
        self._folder, self._about, self._name = (
            folder,
            dict(about),
            f"{folder.resolve().name}_0.mcap",
        )
        self._file = _WholeFile(folder / self._name)
        self._writer = Writer(self._file, chunk_size=CHUNK)  # type: ignore[arg-type]
        self._writer.start(profile="ros2")
        self._schemas: dict[type, int] = {}
        self._recorders: dict[str, Callable[[bytes], None]] = {}
        self._topics: list[dict[str, Any]] = []
        self._started = self._latest = self._describe_at = time.time_ns()
        self._failed = False
        self._describe()

    def recorder(self, topic: str, kind: type, qos: QoSProfile) -> Callable[[bytes], None]:
        """What adds a serialised message of this topic."""
        if topic in self._recorders:
            return self._recorders[topic]
        entry: dict[str, Any] = {"topic_metadata": _metadata(topic, kind, qos), "message_count": 0}
        channel = 0

        def record(message: bytes) -> None:
            nonlocal channel
            if self._failed:
                return
            now = self._latest = time.time_ns()
            try:
                channel = channel or self._channel(entry["topic_metadata"], kind)
                self._writer.add_message(channel, now, message, now)
                entry["message_count"] += 1
                if now >= self._describe_at:
                    self._describe()
            except OSError as error:
                self._fail(error)

        self._topics.append(entry)
        self._recorders[topic], self._describe_at = record, 0
        return record

    def close(self) -> None:
        try:
            if not self._failed:
                self._file.ending = b""
                self._writer.finish()
                self._describe()
        except OSError as error:
            self._fail(error)
        self._file.close()

    def _fail(self, error: OSError) -> None:
        self._failed = True
        print(f"{self._folder}: the recording ends here: {error}", file=sys.stderr)

    def _channel(self, topic: Mapping[str, Any], kind: type) -> int:
        if kind not in self._schemas:
            text = definition(kind).encode()
            self._schemas[kind] = self._writer.register_schema(type_name(kind), "ros2msg", text)
        qos = {"offered_qos_profiles": _yaml(topic["offered_qos_profiles"])}
        return self._writer.register_channel(topic["name"], "cdr", self._schemas[kind], qos)

    def _describe(self) -> None:
        extent = {
            "starting_time": {"nanoseconds_since_epoch": self._started},
            "duration": {"nanoseconds": self._latest - self._started},
            "message_count": sum(topic["message_count"] for topic in self._topics),
        }
        information = {
            "version": 9,
            "storage_identifier": "mcap",
            **extent,
            "topics_with_message_count": self._topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._name],
            "files": [{"path": self._name, **extent}],
            "custom_data": self._about,
            "ros_distro": os.environ.get("ROS_DISTRO", "jazzy"),
        }
        draft = self._folder / ".metadata.yaml.part"  # with no fsync, which a step cannot wait for
        draft.write_text(_yaml({"rosbag2_bagfile_information": information}))
        draft.replace(self._folder / "metadata.yaml")
        self._describe_at = self._latest + round(DESCRIBE_EVERY * 1e9)


class _WholeFile:
    """A stream that follows each write with the ending of an MCAP file, and then writes over it."""

    def __init__(self, path: Path) -> None:
        records = RecordBuilder()
        DataEnd(0).write(records)
        Footer(0, 0, 0).write(records)
        self.ending = bytes(records.end()) + MCAP0_MAGIC
        self._file, self._length = path.open("xb", buffering=0), 0

    def write(self, data: bytes) -> None:
        whole = data + self.ending
        if os.pwrite(self._file.fileno(), whole, self._length) < len(whole):
            os.pwrite(self._file.fileno(), self.ending, self._length)
            self._file.truncate(self._length + len(self.ending))
            raise OSError("the disk is full")
        self._length += len(data)

    def tell(self) -> int:
        return self._length

    def close(self) -> None:
        self._file.close()


def definition(kind: type) -> str:
    """The fields of a message type and of those inside it, as MCAP's `ros2msg` lays them out."""
    sections: list[str] = []
    kinds = [kind]
    for current in kinds:
        lines = [f"MSG: {type_name(current).replace('/msg/', '/')}"] if sections else []
        for name, spelt in current.get_fields_and_field_types().items():  # type: ignore[attr-defined]
            element = re.findall(r"[\w/]+", spelt.removeprefix("sequence"))[0]
            size = "[]" if spelt.startswith("sequence") else "".join(re.findall(r"\[\d+\]", spelt))
            lines.append(f"{_SPELLINGS.get(element, element)}{size} {name}")
            package, _, inner = element.partition("/")
            if inner and (found := getattr(import_module(f"{package}.msg"), inner)) not in kinds:
                kinds.append(found)
        sections.append("\n".join(lines))
    return f"\n{'=' * 80}\n".join(sections) + "\n"


def _yaml(document: object) -> str:
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False)


def _metadata(topic: str, kind: type, qos: QoSProfile) -> dict[str, Any]:
    offered = {
        "history": "keep_last",
        "depth": qos.depth,
        "reliability": qos.reliability.short_key,
        "durability": qos.durability.short_key,
        **{key: dict(_NEVER) for key in ("deadline", "lifespan", "liveliness_lease_duration")},
        "liveliness": "automatic",
        "avoid_ros_namespace_conventions": False,
    }
    return {
        "name": topic,
        "type": type_name(kind),
        "serialization_format": "cdr",
        "offered_qos_profiles": [offered],
        "type_description_hash": "",
    }
