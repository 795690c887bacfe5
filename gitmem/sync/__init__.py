"""Sharing usage events through the remote, and reading other repositories as sources."""
