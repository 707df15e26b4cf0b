"""A study's faces, ratings, raters and SD curve as tables, and as files."""
