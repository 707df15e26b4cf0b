"""Selection, regression, age groups and metrics: arrays in, arrays out."""
