"""From a request to running nodes."""
