"""Robots' models and safety filters, which any task can use."""
