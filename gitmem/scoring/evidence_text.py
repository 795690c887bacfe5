from gitmem.scoring.event_list import evidence_in_words

__all__ = ["evidence_in_words"]
