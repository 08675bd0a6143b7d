"""Tan's pursuit: hunters and prey on a grid."""
