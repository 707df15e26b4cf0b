"""The JSON API. Every module here with a `router` is served under /api/v1."""
