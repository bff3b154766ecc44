"""Questions for the user."""
