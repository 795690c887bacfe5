from gitmem.deliver.deliver import outdated_notes

__all__ = ["outdated_notes"]
