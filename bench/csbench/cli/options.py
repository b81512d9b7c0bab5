"""Options that several commands share, and their parsing."""

import tomllib
from typing import Annotated, Any

from typer import Option

from csbench.errors import InputError

Dataset = Annotated[str | None, Option(metavar="NAME|PATH", help="A data set, a file or a folder of images.")]
Train = Annotated[str | None, Option(metavar="NAME|PATH", help="Training data from elsewhere.")]
Variable = Annotated[str | None, Option(help="The array to read from a .npz or .mat file.")]
SignalAxis = Annotated[
    str | None, Option(metavar="AXIS", help="The axis that counts signals: 0 (rows), 1 (columns), ...")
]
Groups = Annotated[str | None, Option(help="A column or array of labels that no split may divide.")]
Block = Annotated[int | None, Option(help="Cut images into blocks of this side.")]
Seed = Annotated[int | None, Option(help="The seed of matrices, noise and training.")]
Device = Annotated[str | None, Option(metavar="cpu|cuda")]
Threads = Annotated[int | None, Option(help="Threads for each solver (1).")]
Params = Annotated[list[str] | None, Option("--param", "-p", metavar="NAME=VALUE", help="A solver's parameter.")]
Cap = Annotated[float | None, Option(metavar="DB", help="The cap on each signal's PSNR (60).")]


def numbers[T](text: str | None, kind: type[T], option: str) -> list[Any] | None:
    """A list such as 64,128."""
    if text is None:
        return None
    try:
        return [each if each == "none" else kind(each) for each in text.replace(",", " ").split()]  # type: ignore[call-arg]
    except ValueError:
        raise InputError(
            f"{option} takes {'whole ' * (kind is int)}numbers with commas between, not {text!r}."
        ) from None


def pairs(given: list[str] | None, option: str) -> dict[str, Any]:
    """NAME=VALUE, where the value is TOML or else plain text."""
    found = {}
    for each in given or ():
        name, equals, value = map(str.strip, each.partition("="))
        if not equals:
            raise InputError(f"{option} takes NAME=VALUE, not {each!r}.")
        try:
            found[name] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            found[name] = value
    return found
