"""Every module here has a typer `app`, and imports anything slow inside its commands."""
