from gitmem.scoring.impact import counted

__all__ = ["counted"]
