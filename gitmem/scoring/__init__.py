"""Usage events, and the impact score that is computed from them."""
