"""Turns the program's plain texts into Markdown."""

import re
import textwrap
from collections.abc import Iterable, Sequence


def prose(text: str) -> str:
    """As a sentence on one line, with Markdown's signs escaped outside of `code`."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"([*<])", r"\\\1", part) for part in parts[::2]]
    sentence = "`".join(parts)
    return sentence if sentence.endswith(".") or not sentence else f"{sentence}."


def codes(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 120, subsequent_indent=indent, break_on_hyphens=False)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])
