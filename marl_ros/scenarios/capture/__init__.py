"""Kok and Vlassis's capture: two hunters and one prey on a torus."""
