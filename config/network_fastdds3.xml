<?xml version="1.0" encoding="UTF-8"?>
<!-- network.xml as Fast DDS 3 (Kilted) spells it. Each rejects the other's file. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <!-- Receive by UDP, from this computer too. After a SIGKILL, others may write to the dead
         process's shared memory for good, and its successor hears nothing. -->
    <participant profile_name="marl_ros" is_default_profile="true">
      <rtps>
        <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
      </rtps>
    </participant>
    <!-- A new publisher's first message, such as an /estop, may come before the publisher is known.
         Ask for it again at once, rather than after 70 ms. -->
    <data_reader profile_name="marl_ros" is_default_profile="true">
      <times>
        <initial_acknack_delay><sec>0</sec><nanosec>2000000</nanosec></initial_acknack_delay>
      </times>
    </data_reader>
  </profiles>
  <log>  <!-- Errors go to standard output by default, where they would spoil a JSON result. -->
    <use_default>FALSE</use_default>
    <consumer><class>StdoutErrConsumer</class></consumer>
  </log>
</dds>
