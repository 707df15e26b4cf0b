"""AgeLens measures how old faces look."""
