"""Turning text into vectors: a static model on this machine, or an endpoint."""
