"""Robots with goals of their own, which learn when to give way to each other."""
