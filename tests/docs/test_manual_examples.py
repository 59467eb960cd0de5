"""The manual's worked examples print what it says that they do.

A `cpp` block whose first line is `// NAME` is saved as that file. In a `console` block, each line that starts with `$` is
run, and the lines after it are what it prints. There, `...` stands for any text within a line.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ["TEST_PREFIX"])
FILE = re.compile(r"^```cpp\n(// (\w+\.\w+)\n.*?)^```", re.MULTILINE | re.DOTALL)
SESSION = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


class Examples(unittest.TestCase):
    def follow(self, page: str, folder: Path) -> None:
        (folder / "examples").symlink_to(ROOT / "examples")
        for source, name in FILE.findall(page):
            (folder / name).write_text(source)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("COXA_")}
        environment |= {"PATH": f"{PREFIX}/bin:{os.defpath}", "COXA_GPU": "gfx942", "XDG_CACHE_HOME": str(folder)}
        for command, shown in COMMAND.findall("".join(SESSION.findall(page))):
            shell = ["bash", "-c", f"exec 2>&1; {command}"]
            printed = subprocess.run(shell, cwd=folder, env=environment, capture_output=True, text=True, check=False)
            if not re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed.stdout):
                self.fail(f"{command}\nprints\n{printed.stdout}where the manual has\n{shown}")

    def test_each_page(self) -> None:
        pages = [path for path in (ROOT / "docs").glob("*.md") if SESSION.search(path.read_text())]
        self.assertGreater(len(pages), 5)
        for path in pages:
            with self.subTest(page=path.name), tempfile.TemporaryDirectory() as folder:
                self.follow(path.read_text(), Path(folder))


if __name__ == "__main__":
    unittest.main()
