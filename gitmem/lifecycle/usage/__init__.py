"""Evidence of use, and the impact that is computed from it."""
