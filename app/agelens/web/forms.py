"""HTML forms as plain values, for services that validate them."""

from typing import Annotated

from fastapi import Depends, Request


async def _text_fields(request: Request) -> dict[str, str]:
    form = await request.form()
    return {
        name: value.replace("\r\n", "\n").strip()
        for name, value in form.items()
        if isinstance(value, str)
    }


Fields = Annotated[dict[str, str], Depends(_text_fields)]


def filled(fields: dict[str, str], *names: str) -> dict[str, str]:
    return {name: fields[name] for name in names if fields.get(name)}
