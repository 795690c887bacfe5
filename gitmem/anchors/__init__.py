"""Anchors tie a learning to lines of code, and show when that code has changed."""
