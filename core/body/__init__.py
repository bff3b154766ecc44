"""The skeleton, its kinematics and its silhouette."""
