"""What agents are told, and how their clients are connected."""
