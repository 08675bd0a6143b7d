"""The layer under every driver: no reading is believed unless the robot could have produced it.

Nothing here does I/O or reads a clock. Times are in seconds, on the caller's steady clock.
"""
