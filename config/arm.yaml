# The arm scenario. Your own file needs only `task: arm` and the keys that it changes.
task: arm
namespace: arm
remap: {}           # other names for topics, as {joint_states: /joint_states}

urdf: null          # a URDF or xacro file; null is the shipped 5-DOF arm
xacro: {}           # arguments for a xacro file
tip: null           # the link that goes to the goal; null is tool0, or the only end link
never_touch: []     # pairs of links not to watch, as a MoveIt SRDF disables them
period: 0.1         # seconds in a step
max_turn: 0.1       # radians in a step, at most
moves: [1, 0.35, 0.1]   # the actions: stay, and these shares of max_turn either way
tolerance: null     # metres; null is 5 mm for the shipped arm, and 1.5% of any other's reach
angle_tolerance: 0.0873 # radians, for a goal with a direction: 5°
max_steps: 100
goals: position     # what random goals ask for; or pose
start: random       # or last, where the goal before ended; or a list of the joints' positions
goal: null          # [x, y, z] for every episode; null is a random one each
jam: null           # a joint that seizes, as {joint: wrist_flex, episode: 20, step: 5}

planner: true       # whether a planner may hand the agents via-poses for the tool
click: point        # what a click in RViz asks for; or down, with the tool pointing down too
obstacles: []       # as {at: [x, y, z], size: [x, y, z]}, perhaps with shape: sphere or cylinder, and rpy
line_speed: 0.05    # metres a second along straight lines
max_acceleration: 4 # of a joint on a straight line, in radians a second squared
gripper: null       # for your own URDF, as {joint: finger, closed: 0, open: 0.04, effort: 20}

learner: commands
training_steps: 4000000
learning:
  algorithm: q_lambda
  discount: 0.93
  trace_decay: 0.7
  step_size: {start: 0.4, end: 0.005, half_life: 300000}
  exploration: epsilon_greedy
  epsilon: {start: 0.1, end: 0.003, half_life: 200000}
  temperature: {start: 0.1, end: 0.01, half_life: 500000}

grids:  # a state's values are the sum over these; without `guided` in each, the arm only reaches points
  - {bins: {turn: 9, turn_beyond_child: 9, turn_beyond_parent: 7, distance: 4, guided: 2}, layers: 4}
  - {bins: {angle: 16, place: 10, blocked: 3, room: 2, guided: 2}}
  - {bins: {bearing: 14, place: 8, goal_radius: 7, goal_height: 5, guided: 2}, layers: 2}
  - {bins: {bearing: 12, place: 8, goal_radius: 8, child_place: 8, guided: 2}}

commands:
  beta: 0.05
  influence: true   # whether the next segment's evaluations sway a segment's own choice
  edges: []         # other values of beta, as {sender: elbow_flex, receiver: wrist_flex, beta: 0}
  grids:
    - {bins: {child_turn: 11, distance: 4, guided: 2}}

joint:  # jal and team have a column for each of 16,807 joint actions, so they get fewer rows
  grids:
    - {bins: {turn: 7, distance: 3, guided: 2}}

baseline: {damping: 0.0002, damping_per_metre: 0.05, overdrive: 1.5}  # its inverse kinematics

hardware:           # read only by the drivers of real robots
  timeout: null     # seconds of silence that stop the arm; null is 0.25, or 2.5 periods if longer
  margin: null      # metres kept from the table and from itself; null is 2.5% of the reach
  resume_within: 2  # seconds of silence after which /enable is needed again
  braking_lead: null  # where a stop aims, from the reading (0) to the setpoint (1)
  exploration: 0    # epsilon while learning online, up to 0.2
  save_every: 30    # seconds, while learning online
  controller: trajectory  # ros2_control: or forward
  joints: []        # ros2_control: all of the controller's, in its order; by default the arm's
  port: /dev/ttyACM0      # feetech
  servos: {}        # feetech: IDs by joint; by default 1, 2, 3, … from the base
  reversed: []      # feetech: joints whose servos count against the URDF's axis
