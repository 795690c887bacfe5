"""What a team does with a store: reviewing, hooks, sharing events, and other repositories."""
