"""A serial arm whose segments learn, together, to bring the tip to any goal."""
