"""Studies that come filled with faces and ratings, to try AgeLens on."""
