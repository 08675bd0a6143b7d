"""Both ends of each kind of robot's topics."""
