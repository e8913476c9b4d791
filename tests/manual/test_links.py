"""Whatever points into the manual, or out of it at the repository, finds something there."""

import re
import subprocess
import unittest
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pages import ROOT, anchors, links

# Not the end of a longer path or of a URL, which would be somebody else's docs.
NAMED_PAGE = re.compile(r"(?<![\w/.-])(?:\.\./)*(docs/[\w/-]+\.md(?:#[\w-]+)?)")


def resolves(link: str, source: Path) -> bool:
    url = urlsplit(link)
    if url.scheme:
        return True
    target = source.parent / unquote(url.path) if url.path else source
    if url.fragment and target.suffix == ".md" and target.is_file():
        return unquote(url.fragment) in anchors(target.read_text("utf-8"))
    return target.exists()


class Links(unittest.TestCase):
    def test_the_manuals_links_resolve(self) -> None:
        pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
        broken = [
            f"{page.relative_to(ROOT)}: {link}"
            for page in pages
            for link in links(page.read_text("utf-8"))
            if not resolves(link, page)
        ]
        self.check_none(broken)

    def test_the_pages_that_the_source_names_exist(self) -> None:
        search = ["git", "grep", "-I", "--null", "--files-with-matches", r"docs/.*\.md"]
        search += ["--", ":!README.md", ":!CHANGELOG.md"]
        files = subprocess.check_output(search, cwd=ROOT, text=True).split("\0")[:-1]
        broken = [
            f"{file}: {page}"
            for file in files
            for page in NAMED_PAGE.findall((ROOT / file).read_text("utf-8"))
            if not resolves(page, ROOT / "README.md")
        ]
        self.check_none(broken)

    def check_none(self, broken: list[str]) -> None:
        if broken:
            self.fail("\n".join(["These lead nowhere:", *broken]))
