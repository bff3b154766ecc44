"""The numerics of Shadowpose: no Qt and no command line."""
