"""From silhouettes to a skeleton on the floor."""
