"""The pages, which are rendered on the server."""
