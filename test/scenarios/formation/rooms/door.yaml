task: formation
route: [[2.5, 0], [3.5, 0], [6, 0]]
obstacles: [
  {at: [3, 0.7], radius: 0.2}, {at: [3, 1.0], radius: 0.2},
  {at: [3, 1.3], radius: 0.2}, {at: [3, 1.6], radius: 0.2},
  {at: [3, 1.9], radius: 0.2}, {at: [3, 2.2], radius: 0.2},
  {at: [3, 2.5], radius: 0.2}, {at: [3, 2.8], radius: 0.2},
  {at: [3, 3.1], radius: 0.2}, {at: [3, 3.4], radius: 0.2},
  {at: [3, 3.7], radius: 0.2}, {at: [3, 4.0], radius: 0.2},
  {at: [3, -4.0], radius: 0.2}, {at: [3, -3.7], radius: 0.2},
  {at: [3, -3.4], radius: 0.2}, {at: [3, -3.1], radius: 0.2},
  {at: [3, -2.8], radius: 0.2}, {at: [3, -2.5], radius: 0.2},
  {at: [3, -2.2], radius: 0.2}, {at: [3, -1.9], radius: 0.2},
  {at: [3, -1.6], radius: 0.2}, {at: [3, -1.3], radius: 0.2},
  {at: [3, -1.0], radius: 0.2}, {at: [3, -0.7], radius: 0.2},
]
