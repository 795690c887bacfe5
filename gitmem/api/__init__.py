"""The Python API: `Memory`, its permission checks, and the JSON that front ends share."""
