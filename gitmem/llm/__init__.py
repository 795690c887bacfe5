"""Asking the user's own language model, which their git config names."""
