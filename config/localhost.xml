<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's settings for a simulation. A new process often misses the others' first answers,
     and then finds them only by their next announcements, by default three seconds apart. -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <participant profile_name="marl_ros" is_default_profile="true">
      <rtps>
        <builtin>
          <discovery_config>
            <!-- Also of a robot that names this computer in its ROS_STATIC_PEERS. -->
            <ignoreParticipantFlags>FILTER_DIFFERENT_HOST</ignoreParticipantFlags>
            <leaseAnnouncement><sec>0</sec><nanosec>250000000</nanosec></leaseAnnouncement>
          </discovery_config>
        </builtin>
      </rtps>
    </participant>
  </profiles>
  <log>  <!-- Errors go to standard output by default, where they would spoil a JSON result. -->
    <use_default>FALSE</use_default>
    <consumer><class>StdoutErrConsumer</class></consumer>
  </log>
</dds>
