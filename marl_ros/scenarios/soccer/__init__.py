"""Robot soccer: skills, passing and roles, each learned on top of those before."""
