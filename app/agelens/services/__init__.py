"""One module per use case, shared by pages, API, commands and jobs."""
