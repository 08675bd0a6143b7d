<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's settings for a simulation. Nodes that start together can miss all five of each
     other's first announcements, and the next would come only after three seconds. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="marl_ros" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <initialAnnouncements>
            <count>25</count>
            <period><sec>0</sec><nanosec>200000000</nanosec></period>
          </initialAnnouncements>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
