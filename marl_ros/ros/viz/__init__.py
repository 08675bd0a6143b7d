"""Transforms and markers for RViz."""
