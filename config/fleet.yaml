# The fleet scenario. Your own file needs only `task: fleet` and the keys that it changes.
# Lengths are in metres and times in seconds.
task: fleet
namespace: fleet
remap: {}           # other names for topics, as {/robot_0/odom: /tb3_a/odom}

robots: 32          # up to 100
map: null           # a Nav2 map's YAML, a Moving AI .map, or /map; null is generated floors
cell: 0.6           # between the roadmap's nodes, and the side of a .map's cells
starts: {}          # in simulation, as {robot_0: [x, y, yaw]}; the others start at random
goals: {}           # as {robot_0: [x, y]} or with a yaw; with none, all get endless random goals
seconds: 180        # in an episode
training_seconds: 800

base: {radius: 0.113, track: 0.16, max_speed: 0.22, max_turn_rate: 2.84, acceleration: 2.0}
margin: 0.025       # the gap that the collision filter keeps
tolerance: 0.05     # how near a robot parks to its goal
detour_after: 30    # ticks without progress, after which a robot is sent elsewhere for a while
disturbance: {delay: 0, noise: 0}

learner: commands
training_steps: 5000000
learning:
  algorithm: q_lambda
  discount: 0.95
  trace_decay: 0.4
  step_size: {start: 0.1, end: 0.001, half_life: 30000}
  epsilon: {start: 0.1, end: 0.005, half_life: 5000}

grids:  # a move's value is the sum over these
  - {bins: {progress: 3, occupant: 6, hindered: 3, rivals: 3, claimed: 2, parked: 2}}
  - {bins: {progress: 3, exits: 4, own_exits: 4, occupant: 6, pressure: 3, parked: 2}}
  - {bins: {progress: 3, passage: 6, dead_end: 2, oncoming: 4, goal_ahead: 2, parked: 2}}
  - {bins: {progress: 3, distance: 6, waited: 6, parked: 2}}
  - {bins: {progress: 3, occupant: 6, waited: 6, parked: 2}}
  - {bins: {progress: 3, traffic: 5, crowd: 5, parked: 2}}
  - {bins: {progress: 3, first_oncoming: 5, exits: 4, own_exits: 4, parked: 2}}
  - {bins: {progress: 3, oncoming: 4, way_back: 5, dead_end: 2, parked: 2}}
  - {bins: {progress: 3, turn: 3, hindered: 3, parked: 2}}
  - {bins: {progress: 3, pocket: 3, pocket_size: 4, occupant: 6, parked: 2}}

commands:
  beta: 1           # a neighbour's gain counts as much as a robot's own
  edges: []         # other values of beta, as {sender: robot_0, receiver: robot_1, beta: 0}
  evaluations: true
  influence: true
  rounds: 3

hardware:           # read only by the driver of real robots, and their guards; see docs/hardware.md
  kind: turtlebot3
  starts: {}        # where each robot stood when its odometry began, as {robot_0: [x, y, yaw]}
