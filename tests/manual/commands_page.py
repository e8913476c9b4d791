"""Every command of `sigil`, from its `--help`."""

import re
from collections.abc import Callable, Iterator

from markup import prose, wrap

EVERYWHERE = {"--json", "-h, --help", "help"}


def render(sigil: Callable[..., str]) -> Iterator[str]:
    for name in sorted(subcommands(sigil("--help"))):
        yield f"### sigil {name}"
        yield from command(sigil, [name])


def command(sigil: Callable[..., str], words: list[str]) -> Iterator[str]:
    text = sigil(*words, "--help")
    about, _, rest = text.partition("\nUsage: ")
    summary, *paragraphs = about.strip().split("\n\n")
    parts = sections(text)
    examples = parts.pop("Examples", "").strip().splitlines()
    examples += [it for it in paragraphs if it.startswith("sigil ")]
    parts.pop("Commands", None)
    arguments = [entry for part in parts.values() for entry in entries(part)]

    # A group of which one option is required repeats them all.
    usage = re.sub(r"\[OPTIONS\] <--.*\|--\S+>", "<OPTIONS>", rest.splitlines()[0])
    if not any(name.startswith("-") for name, _ in arguments):
        usage = usage.replace(" [OPTIONS]", "")
    sentences = [prose(it) for it in [summary, *paragraphs] if it not in examples]
    yield wrap(f"**`{usage}`**: {' '.join(sentences)}")
    if items := [wrap(f"- `{name}`: {prose(does)}", "  ") for name, does in arguments if does]:
        yield "\n".join(items)
    if examples:
        yield "\n".join(["```sh", *map(str.strip, examples), "```"])
    for name in subcommands(text):
        yield from command(sigil, [*words, name])


def sections(text: str) -> dict[str, str]:
    """The indented lines under each heading, such as `Options:`."""
    return dict(re.findall(r"(?m)^(\w+):\n((?:(?: .*)?\n)*)", text))


def entries(section: str) -> list[tuple[str, str]]:
    """Names and their help, which is beside the name, or below it and indented further."""
    found = re.findall(r"(?m)^ {2,6}(\S+(?: \S+)*)(.*\n(?:(?: {7}.*)?\n)*)", section)
    return [(name, does.strip()) for name, does in found if name not in EVERYWHERE]


def subcommands(text: str) -> list[str]:
    return [name for name, _ in entries(sections(text).get("Commands", ""))]
