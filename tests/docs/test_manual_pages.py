"""The manual's links resolve, and what it states in two places agrees."""

import html
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = {path: path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
README = ROOT / "README.md"
NUMBER = re.compile(r"(?<![\w.])\d+(?:[.,]\d+)*")


def prose(page: Path) -> str:
    return re.sub(r"^ *```.*?^ *```", "", PAGES[page], flags=re.MULTILINE | re.DOTALL)


def links(page: Path, text: str) -> list[tuple[Path, str]]:
    """The file and the anchor of each link that stays within the project."""
    found = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", text))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Pages(unittest.TestCase):
    def test_each_link_resolves(self) -> None:
        for page in PAGES:
            for file, anchor in links(page, prose(page)):
                with self.subTest(page=page.name, file=file.name, anchor=anchor):
                    self.assertTrue(file.exists())
                    self.assertTrue(not anchor or anchor in anchors(file))

    def test_the_readme_leads_to_every_page(self) -> None:
        self.assertEqual(set(PAGES) - {file for file, _ in links(README, prose(README))}, {README})

    def test_each_source_path_exists(self) -> None:
        for page in PAGES:
            for path in re.findall(r"`((?:src|tests|tools|bench|scripts|examples|packaging)/[\w./-]*)", prose(page)):
                with self.subTest(page=page.name, path=path):
                    self.assertTrue((ROOT / path).exists())

    def test_the_readmes_figures_are_on_the_pages_that_it_cites(self) -> None:
        rows = re.findall(r"^\| \[.*", PAGES[README].split("## Figures")[1].split("\n## ")[0], re.MULTILINE)
        self.assertGreater(len(rows), 2)
        for row in rows:
            page, _ = links(README, row)[0]
            with self.subTest(row=row):
                self.assertEqual(set(NUMBER.findall(row)) - set(NUMBER.findall(PAGES[page])), set())

    def test_the_chart_shows_the_first_table_of_overheads(self) -> None:
        table = PAGES[ROOT / "docs/performance.md"].split("(overhead.svg)")[1].split("\n#")[0]
        rows = re.findall(r"^\| (.+?) \|.* ([\d.]+x) \|$", table, re.MULTILINE)
        chart = html.unescape((ROOT / "docs/overhead.svg").read_text())
        self.assertGreater(len(rows), 10)
        self.assertCountEqual(re.findall(r">(.+)</text>\n<rect.*\n<text.*>(.+)</text>", chart), rows)

    def test_the_conda_recipe_has_the_projects_versions(self) -> None:
        recipe = (ROOT / "packaging/conda/recipe.yaml").read_text()
        pinned = dict(re.findall(r"- (\S+)=([\d.]+)", (ROOT / "environment.yml").read_text()))
        pinned["llvm-tools"] = pinned["llvmdev"]
        wanted = set(re.findall(r"- (\S+) ([\d.]+)\.\*", recipe))
        self.assertGreater(len(wanted), 10)
        self.assertEqual(wanted - set(pinned.items()), set())
        (version,) = re.findall(r"version: (.+)", recipe)
        self.assertIn(f"project(coxa VERSION {version} ", (ROOT / "CMakeLists.txt").read_text())


if __name__ == "__main__":
    unittest.main()
