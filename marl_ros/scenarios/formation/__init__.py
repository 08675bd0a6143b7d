"""Robots that form, move, hold and repair a shape."""
