"""The views of a Moment. Each draws only when it is on screen."""
