"""Floor plans: reading and generating them, and how far their walls are."""
