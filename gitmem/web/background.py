from gitmem.web.site import install_model, model_state

__all__ = ["install_model", "model_state"]
