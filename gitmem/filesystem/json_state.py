from gitmem.filesystem.atomic import read_state, write_state

__all__ = ["read_state", "write_state"]
