<robot name="box">
  <link name="box">
    <inertial><origin xyz="0 0 0.06"/><mass value="0.1"/>
      <inertia ixx="0.0015" iyy="0.0015" izz="0.0027" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.06"/><geometry><box size="0.4 0.4 0.12"/></geometry>
      <material name="cardboard"><color rgba="0.8 0.6 0.35 1"/></material></visual>
    <collision><origin xyz="0 0 0.06"/><geometry><box size="0.4 0.4 0.12"/></geometry></collision>
  </link>
</robot>
