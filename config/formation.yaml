# The formation scenario. Your own file needs only `task: formation` and the keys that it changes.
# Lengths are in metres and times in seconds.
task: formation
namespace: formation
remap: {}           # other names for topics, as {/robot_0/odom: /tb3_a/odom}

robots: null        # 2 to 50; null is 5, or one for each place of a shape of your own
shape: wedge        # line, column, wedge, circle, grid, a name from `shapes`, or [[x, y], ...]
shapes: {}          # your own, as {kite: [[0, 0], [-0.5, 0.5], ...]}; x is forward, the leader first
spacing: 0.6        # between neighbours in the named shapes
graph: null         # [parent, child] pairs of places; null has each follow the nearest before it
absent: []          # robots that start outside the formation, as [robot_4]
shortlist: null     # announce a place only to this many robots, chosen by addressee learning

route: []           # [x, y] or {at: [x, y], speed: 0.1, wait: 2, yaw: 1.57}; empty is a random one
obstacles: []       # {at: [x, y], radius: 0.2}
map: null           # a Nav2 map's YAML, or a Moving AI .map
cell: 0.6           # the side of a .map's cells
start: null         # the leader's [x, y, yaw]; null is the origin, or on a map a random pose
people: 0           # how many may be crossing the robots' way at once, at 1 m/s
boxes: []           # that the robots are not told of: {at: [x, y], size: [0.3, 0.3]}
random_boxes: 0     # or this many, anywhere on the map
lidar: null         # whether the robots scan; null is true where there are people or boxes
events: []          # {after: 10, shape: line}, or leave: robot_0, or join: robot_0
speed: 0.12         # the leader's, at most
scatter: 1.0        # robots start this far from some place, at most
tolerance: 0.05     # the shape is formed when every robot is this near its place
fixed_deadline: true  # for forming; if false, each further auction may bring it forward

base: {radius: 0.113, track: 0.16, max_speed: 0.22, max_turn_rate: 2.84, acceleration: 2.0}
smoothing: 0.0003   # how far dead reckoning may err in a step, to smooth noisy poses by; null for none
prediction: true    # whether robots steer by where their delayed commands will take them
reverse: true       # false for bases that cannot
margin: 0.025       # the gap that the collision filter keeps
period: 0.1
speeds: [4]         # the actions: no correction, or these m/s for each metre from the place,
turns: [9, 4]       # and these rad/s for each right angle off course, either way

disturbance: {delay: 0, noise: 0, slip: 0}                  # slip is for the fast model only
training_disturbance: {delay: 0.15, noise: 0.012, slip: 0.08}   # each episode draws up to these
slow: {}            # robots with a lower top speed, unknown to the others, as {robot_3: 0.05}
training_slow: 0.15 # the share of training episodes in which one is
pacing: true        # whether the leader learns to slow the plan for a robot that lags

learner: commands
training_steps: 2500000
learning:
  algorithm: q_lambda
  discount: 0.8
  trace_decay: 0.8
  step_size: {start: 0.3, end: 0.002, half_life: 100000}
  exploration: epsilon_greedy
  epsilon: {start: 0.4, end: 0.01, half_life: 50000}
  temperature: {start: 0.01, end: 0.001, half_life: 200000}

grids:  # a state's values are the sum over these
  - {bins: {bearing: 8, course: 10, distance: 5}}
  - {bins: {course: 14, pace: 3, distance: 3}}
  - {bins: {bearing: 12, distance: 10}}

commands:
  beta: 0.02
  influence: true   # evaluations enter the choice of whoever sent the command
  edges: []         # other values of beta, as {sender: robot_0, receiver: robot_1, beta: 0}
  grids:
    - {bins: {child_bearing: 8, child_course: 8, child_distance: 4}}

learned_graph: {trials: 30000, trial_steps: 3}   # for `enabled: true`; rewards vary widely

baseline:           # the classical controller's gains, without and with delay or noise
  calm: {along: 5.6, across: 4.5, turn: 11.7, hold: 0.002}
  disturbed: {along: 6.0, across: 4.0, turn: 6.0, hold: 0.01}

hardware:           # read only by the driver of real robots, and their guards
  kind: turtlebot3  # or turtlebot4, diff_drive_controller
  stamped: true     # false where cmd_vel is a Twist
  guard: true       # false only for a base that stops by itself
  starts: {}        # where each robot stood when its odometry began, as {robot_0: [x, y, yaw]}
  at_starts: null   # true if the robots stand there now, whatever their odometry reads
  mocap: {}         # or where its poses are published, as {robot_0: /vrpn_mocap/robot_0/pose}
  localisation: null  # whether robots with neither take /robot_K/amcl_pose; null is true with a map
  lidar_pose: null  # the lidar's [x, y, yaw] on the base; null is the kind's own
  mocap_up: z       # or y
  timeout: null     # of silence that stops the robots; null is 0.25, or 2.5 periods if longer
  resume_within: 2  # after a longer silence the goal is dropped, and /enable is needed
  exploration: 0    # epsilon while learning online, up to 0.2
  save_every: 30    # while learning online
