# Pick and place: a block is carried past a box. The other keys are those of arm.yaml.
task: pick
start: [0, 0, 0, 0, 0]
obstacles:
  - {at: [0.22, 0, 0.045], size: [0.14, 0.03, 0.09]}
hardware:
  margin: 0.005     # the fingers must come within a centimetre of the table
