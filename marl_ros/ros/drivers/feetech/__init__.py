"""An arm of Feetech STS servos, such as the SO-101, straight over its serial bus."""
