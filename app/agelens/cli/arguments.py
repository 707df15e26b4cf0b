"""The arguments that several commands take."""

from typing import Annotated

import typer

StudyName = Annotated[str, typer.Argument(metavar="STUDY")]
