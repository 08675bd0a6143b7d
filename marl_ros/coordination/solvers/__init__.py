"""The best joint action on a coordination graph, and the cheapest assignment."""
