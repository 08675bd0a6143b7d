"""Repeated games on a hidden graph, for a learned graph to find."""
