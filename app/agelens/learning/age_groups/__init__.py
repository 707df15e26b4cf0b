"""Age groups by local age group models (Lee and Ro, ICIP 2014)."""
