from gitmem.store.recovery import written_for_commit

__all__ = ["written_for_commit"]
