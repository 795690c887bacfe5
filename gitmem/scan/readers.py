from gitmem.scan.scan import collect_facts as survey

__all__ = ["survey"]
