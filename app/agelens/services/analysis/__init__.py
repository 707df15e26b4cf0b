"""From the ratings in the database to the statistics that pages, exports and training read."""
