"""From pictures to silhouettes, and from silhouettes to features."""
