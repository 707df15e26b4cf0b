"""Background workflows: the only importer of the job engine."""
