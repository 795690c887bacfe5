"""Connecting agent clients to gitmem through their settings files."""
