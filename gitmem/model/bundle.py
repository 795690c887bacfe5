from gitmem.model.schemas import bundled as bundled
