"""The manual's pages, and as much of Markdown as its checks need."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^( *)```([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    """Fenced code. `info` is what follows the opening fence, such as `sh`."""

    info: str
    text: str
    line: int


def blocks(page: str) -> list[Block]:
    return [
        Block(fence[2], fence[3], page.count("\n", 0, fence.start()) + 1)
        for fence in FENCE.finditer(page)
    ]


def links(page: str) -> list[str]:
    """The targets of its links and pictures."""
    prose = re.sub(r"(`+).+?\1", "", FENCE.sub("", page), flags=re.DOTALL)
    return re.findall(r"\]\(([^)\s]+)", prose) + re.findall(r"(?m)^\[[^]]+\]: +(\S+)", prose)


def anchors(page: str) -> set[str]:
    """As GitHub makes them of the headings: a repeated one gets `-1`, `-2` and so on."""
    headings = re.findall(r"(?m)^#+ +(.+)", FENCE.sub("", page))
    titles = (re.sub(r"\]\([^)]*\)", "", heading).strip().lower() for heading in headings)
    counts = Counter(re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}
