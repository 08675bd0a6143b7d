"""The agent, supervisor and simulator nodes."""
