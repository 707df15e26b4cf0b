"""Pydantic's findings as one sentence that a user can act on."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from agelens.errors import InvalidInput

Model = TypeVar("Model", bound=BaseModel)
_REQUEST_PARTS = ("body", "query", "path", "header")


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InvalidInput(describe(error.errors())) from None


def describe(errors: Iterable[Mapping[str, Any]]) -> str:
    sentences = []
    for error in errors:
        parts = [part for part in error["loc"] if isinstance(part, str)]
        field = " ".join(part for part in parts if part not in _REQUEST_PARTS).replace("_", " ")
        message = error["msg"].removeprefix("Value error, ")
        if error["type"] == "string_pattern_mismatch":
            message = "has a character or a form that is not allowed"
        sentence = f"{field}: {message[0].lower()}{message[1:]}" if field else message
        sentences.append(f"{sentence[0].upper()}{sentence[1:]}.")
    return " ".join(sentences)
