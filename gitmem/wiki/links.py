from gitmem.wiki.index import link_key, slugs_by_link

__all__ = ["link_key", "slugs_by_link"]
