task: formation
route: [[5, 0]]
scatter: 0.3
obstacles: [
  {at: [-2.0, -1.3], radius: 0.2}, {at: [-2.0, 1.3], radius: 0.2},
  {at: [-1.6, -1.3], radius: 0.2}, {at: [-1.6, 1.3], radius: 0.2},
  {at: [-1.2, -1.3], radius: 0.2}, {at: [-1.2, 1.3], radius: 0.2},
  {at: [-0.8, -1.3], radius: 0.2}, {at: [-0.8, 1.3], radius: 0.2},
  {at: [-0.4, -1.3], radius: 0.2}, {at: [-0.4, 1.3], radius: 0.2},
  {at: [-0.0, -1.3], radius: 0.2}, {at: [-0.0, 1.3], radius: 0.2},
  {at: [0.4, -1.3], radius: 0.2}, {at: [0.4, 1.3], radius: 0.2},
  {at: [0.8, -1.3], radius: 0.2}, {at: [0.8, 1.3], radius: 0.2},
  {at: [1.2, -1.3], radius: 0.2}, {at: [1.2, 1.3], radius: 0.2},
  {at: [1.6, -1.3], radius: 0.2}, {at: [1.6, 1.3], radius: 0.2},
  {at: [2.0, -1.3], radius: 0.2}, {at: [2.0, 1.3], radius: 0.2},
  {at: [2.4, -1.3], radius: 0.2}, {at: [2.4, 1.3], radius: 0.2},
  {at: [2.8, -1.3], radius: 0.2}, {at: [2.8, 1.3], radius: 0.2},
  {at: [3.2, -1.3], radius: 0.2}, {at: [3.2, 1.3], radius: 0.2},
  {at: [3.6, -1.3], radius: 0.2}, {at: [3.6, 1.3], radius: 0.2},
  {at: [4.0, -1.3], radius: 0.2}, {at: [4.0, 1.3], radius: 0.2},
  {at: [4.4, -1.3], radius: 0.2}, {at: [4.4, 1.3], radius: 0.2},
  {at: [4.8, -1.3], radius: 0.2}, {at: [4.8, 1.3], radius: 0.2},
  {at: [5.2, -1.3], radius: 0.2}, {at: [5.2, 1.3], radius: 0.2},
  {at: [5.6, -1.3], radius: 0.2}, {at: [5.6, 1.3], radius: 0.2},
  {at: [6.0, -1.3], radius: 0.2}, {at: [6.0, 1.3], radius: 0.2},
]
