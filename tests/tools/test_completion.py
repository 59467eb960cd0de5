"""Completion of coxa's words. Bash's is typed into a real shell."""

import os
import re
import subprocess
import unittest

from harness import COXA, PREFIX, UserTest, needs

SCRIPTS = {
    "bash": PREFIX / "share/bash-completion/completions/coxa",
    "zsh": PREFIX / "share/zsh/site-functions/_coxa",
    "fish": PREFIX / "share/fish/vendor_completions.d/coxa.fish",
}


class Completion(UserTest):
    def test_each_script_is_installed_and_has_every_option(self) -> None:
        options = set(re.findall(r"--([a-z]+)", self.output(COXA, "check", "--help") + self.output(COXA, "ptx", "-h")))
        self.assertLessEqual({"sarif", "kernel"}, options)
        for shell, path in SCRIPTS.items():
            script = path.read_text()
            self.assertEqual(script, self.output(COXA, "completion", shell))
            self.assertLessEqual(options, set(re.findall(r"(?:--|-l )([a-z]+)", script)))
        self.assertEqual(self.attempt(COXA, "completion", "csh").returncode, 2)

    def test_tab_in_bash(self) -> None:
        needs("bash")
        (self.work / "sources").mkdir()
        (self.work / "some list").touch()
        (self.work / "program").touch(0o755)
        typed = {
            "che\t": "check",
            "--vers\t": "--version",
            "check --sar\t": "check|--sarif",
            "check --error barrier,ho\t": "check|--error|barrier,host-access",
            "check --error=fe\t": "check|--error=fence",
            "check --suppressions som\t": "check|--suppressions|some list",
            "check --own so\t": "check|--own|sources/",
            "check --suppress race:f --verb\t": "check|--suppress|race:f|--verbose",
            "check --suppress race:pro\t": "check|--suppress|race:pro",
            "run --gpu gfx942,gfx12\t": "run|--gpu|gfx942,gfx1201",
            "run -- ./pro\t": "run|--|./program",
            "trace --json ./program som\t": "trace|--json|./program|some list",
            "check -- ./program --sar\t": "check|--|./program|--sar",
            "inspect --json pro\t": "inspect|--json|program",
            "completion z\t": "completion|zsh",
            "unknown --sar\t": "unknown|--sar",
        }
        keys = 'source "$SCRIPT"; coxa() { local IFS="|"; echo "$*"; }\n' + "".join(f"coxa {each}\n" for each in typed)
        result = subprocess.run(
            ["bash", "--norc", "-i"],
            input=keys,
            cwd=self.work,
            env={"PATH": os.defpath, "SCRIPT": str(SCRIPTS["bash"]), "INPUTRC": os.devnull, "HISTFILE": os.devnull},
            capture_output=True,
            text=True,
            timeout=240,
            start_new_session=True,
            check=False,
        )
        self.assertEqual(result.stdout.splitlines(), list(typed.values()), result.stderr)


if __name__ == "__main__":
    unittest.main()
