"""Differential-drive bases, after each maker's node, and a motion capture system that sees them."""

import argparse
import math
import random
import time

import rclpy
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import LaserScan

from emulators import sensors
from emulators.chassis import KINDS, MOCAP_NOISE, Chassis
from emulators.device import spin, take_orders, tell

TICK = 0.01  # s


class Base(Node, Chassis):
    def __init__(self, name, start, options):
        super().__init__(options.kind, namespace=name)
        Chassis.__init__(self, name, start, options.kind)
        self.name, self.options, self.sighting = name, options, None
        prefix, kind = self.kind.prefix, Twist if options.twist else TwistStamped
        profile = qos_profile_sensor_data if options.kind == "turtlebot4" else 10
        self.create_subscription(kind, f"{prefix}cmd_vel", self.on_command, 10)
        self.odom = self.create_publisher(Odometry, f"{prefix}odom", profile)
        if options.lidar:
            self.lidar = self.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
        if options.amcl:
            kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self.fixes = self.create_publisher(PoseWithCovarianceStamped, "amcl_pose", kept)
            self.amcl = sensors.Amcl(name)
        if options.mocap:
            topic = f"/vrpn_mocap/{name}/pose"
            self.mocap = self.create_publisher(PoseStamped, topic, qos_profile_sensor_data)

    def on_command(self, message):
        twist, age = getattr(message, "twist", message), 0.0
        speed, turn = twist.linear.x, twist.angular.z
        tell(robot=self.name, command=[speed, turn])
        stamp = getattr(getattr(message, "header", None), "stamp", None)
        if self.make == "diff_drive_controller" and stamp and (stamp.sec or stamp.nanosec):
            age = time.time() - stamp.sec - stamp.nanosec / 1e9
        if age < self.kind.timeout:
            self.command(time.monotonic() - age, speed, turn)

    def report_odometry(self):
        message, (where, yaw) = Odometry(), self.odometry
        message.header.stamp, message.header.frame_id = self.get_clock().now().to_msg(), "odom"
        pose, twist = message.pose.pose, message.twist.twist
        pose.position.x, pose.position.y = where.real, where.imag
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        twist.linear.x, twist.angular.z = self.velocity()
        self.odom.publish(message)

    def report_scan(self, discs):
        message = LaserScan(ranges=sensors.scan(self.pose, discs).tolist())
        message.header.stamp, message.header.frame_id = self.get_clock().now().to_msg(), "base_scan"
        message.angle_increment = math.tau / sensors.RAYS
        message.range_min, message.range_max = sensors.NEAREST, sensors.FARTHEST
        self.lidar.publish(message)

    def report_fixes(self):
        for then, where, yaw in self.amcl.due(self, time.time()):
            message = PoseWithCovarianceStamped()
            message.header.stamp, message.header.frame_id = Time(seconds=then).to_msg(), "map"
            pose = message.pose.pose
            pose.position.x, pose.position.y = where.real, where.imag
            pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
            message.pose.covariance[[0, 7, 35]] = self.amcl.variance
            self.fixes.publish(message)

    def report_sighting(self, hidden):
        if not hidden:
            self.sighting = [random.gauss(value, MOCAP_NOISE) for value in self.truth()[:3]]
        message, (x, y, yaw) = PoseStamped(), self.sighting
        message.header.stamp, message.header.frame_id = self.get_clock().now().to_msg(), "world"
        position, orientation = message.pose.position, message.pose.orientation
        position.x, orientation.w = x, math.cos(yaw / 2)
        if self.options.mocap == "y":
            position.z, orientation.y = -y, math.sin(yaw / 2)
        else:
            position.y, orientation.z = y, math.sin(yaw / 2)
        self.mocap.publish(message)


class Floor:
    mute = ()  # robots whose odometry stops, and whose markers are hidden
    rebooted = ()  # robots whose odometry goes back to zero
    blind = ()  # robots whose scans stop
    posts = ()  # that lidars see: x, y and radius
    held = ()  # robots whose wheels cannot turn

    def __init__(self, options):
        self.bases, self.now, self.ticks = [], time.monotonic(), 0
        for robot in options.robots:
            name, _, start = robot.partition("=")
            self.bases.append(Base(name, list(map(float, start.split(","))), options))
        self.bases[0].create_timer(TICK, self.tick)

    def tick(self):
        span, self.now, self.ticks = time.monotonic() - self.now, time.monotonic(), self.ticks + 1
        for number, base in enumerate(self.bases):
            base.held = base.name in self.held
            base.advance(self.now, span)
            if base.name in self.rebooted:
                base.odometry, self.rebooted = (0j, 0.0), ()
            if (self.ticks + number) % base.kind.odometry_ticks == 0 and base.name not in self.mute:
                base.report_odometry()
            if base.options.amcl:
                base.report_fixes()
            is_due = (self.ticks + number) % round(sensors.SCAN_PERIOD / TICK) == 0
            if base.options.lidar and is_due and base.name not in self.blind:
                others = [(b.pose[0], sensors.BODY_RADIUS) for b in self.bases if b is not base]
                base.report_scan([*others, *((complex(x, y), r) for x, y, r in self.posts)])
            if base.options.mocap:
                base.report_sighting(hidden=base.name in self.mute)
        tell(state={base.name: base.truth() for base in self.bases})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robots", nargs="+", metavar="NAME=X,Y,YAW")
    parser.add_argument("--kind", choices=KINDS, default="turtlebot3")
    parser.add_argument("--twist", action="store_true", help="take Twist, as on Humble")
    parser.add_argument("--mocap", choices=("z", "y"), help="track them, with this axis up")
    parser.add_argument("--lidar", action="store_true")
    parser.add_argument("--amcl", action="store_true", help="localise them")
    rclpy.init(args=[])
    floor = Floor(parser.parse_args())
    take_orders(floor)
    spin(*floor.bases)
