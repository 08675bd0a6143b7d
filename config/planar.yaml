# Kabysh's arm: five segments in a plane, and one goal. The other keys are those of arm.yaml.
task: arm
urdf: ../urdf/planar.urdf.xacro
xacro: {segments: 5}
goal: [0.2, 0.2, 0.05]
tolerance: 0.005
moves: [1, 0.2]     # five actions, so that tables over all 3,125 joint actions fit in memory

training_steps: 100000
learning:
  discount: 0.3
  step_size: {start: 0.2, end: 0.005, half_life: 20000}
  epsilon: {start: 0.3, end: 0.02, half_life: 20000}
  initial_value: -0.35   # what standing still is worth
commands:
  influence: false
  grids:
    - {bins: {child_turn: 11, distance: 4}}
grids:  # without `guided`, so there is no planner and no drill
  - {bins: {turn: 7, distance: 3}}
  - {bins: {turn_beyond_child: 5, turn_beyond_parent: 5}}
  - {bins: {blocked: 3, turn: 3}}
joint:
  grids:
    - {bins: {turn: 5}}
    - {bins: {turn_beyond_child: 3}}
    - {bins: {turn_beyond_parent: 3}}
