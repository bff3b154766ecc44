"""All that is fitted before tracking: motion capture in, a motion model out."""
