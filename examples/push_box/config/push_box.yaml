task: push_box.task:PushBox
namespace: push_box
learner: independent
training_steps: 8000000
learning:
  discount: 0.95
  step_size: {start: 0.2, end: 0.005, half_life: 300000}
  epsilon: {start: 0.3, end: 0.03, half_life: 500000}
grids:
  - {bins: {x: 12, y: 12, box_yaw: 4}, layers: 4}
  - {bins: {x: 8, y: 8, facing: 12}, layers: 2}
  - {bins: {x: 4, y: 4, mate_x: 7, mate_y: 7}, layers: 2}
  - {bins: {x: 8, y: 8, way: 4}, layers: 2}
hardware:
  mocap: {robot_0: /vrpn_mocap/robot_0/pose, robot_1: /vrpn_mocap/robot_1/pose,
          robot_2: /vrpn_mocap/robot_2/pose, box: /vrpn_mocap/box/pose}
