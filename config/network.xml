<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's settings for real robots: receive by UDP, from this computer too. After a SIGKILL,
     others may write to the dead process's shared memory for good, and its successor hears nothing. -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <participant profile_name="marl_ros" is_default_profile="true">
      <rtps>
        <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
      </rtps>
    </participant>
  </profiles>
  <log>  <!-- Errors go to standard output by default, where they would spoil a JSON result. -->
    <use_default>FALSE</use_default>
    <consumer><class>StdoutErrConsumer</class></consumer>
  </log>
</dds>
