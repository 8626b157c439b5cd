"""A reader who types a guide's commands into one shell, and compares the answers with the page."""

import os
import re
import subprocess
import sys
from pathlib import Path

GUIDES = Path(__file__).parents[2] / "docs" / "guides"
# A block of commands, and the block of their output if one follows it.
_STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


class Reader:
    def __init__(self, guide, folder, **variables):
        page = (GUIDES / f"{guide}.md").read_text(encoding="utf-8")
        self.steps = _STEP.findall(page)
        assert page.count("```") == 2 * sum(1 + bool(shown) for _, shown in self.steps)
        self.folder, self.messages = folder, ""
        (folder.parent / "variables").write_text("")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = os.environ | {"PATH": path} | variables

    def follow(self, through=None):
        """Run the next blocks, up to and including the one that holds these words, or all."""
        while self.steps:
            commands, shown = self.steps.pop(0)
            done = self.run(commands)
            assert done.returncode == 0, f"{commands}\n{done.stdout}\n{done.stderr}"
            assert "Traceback" not in done.stderr, done.stderr
            if shown:
                assert _lines(done.stdout)[-len(_lines(shown)) :] == _lines(shown), done.stdout
            if through and through in commands:
                return
        assert through is None, f"The page has no further command with {through!r}"

    def answer(self, words):
        """The table that the block with these words prints."""
        (commands,) = [commands for commands, _ in self.steps if words in commands]
        done = self.run(commands)
        assert done.returncode == 0, done.stderr
        rows = re.split(r"(?m)^[- ]+\n", done.stdout)[-1]
        return [re.split("  +", line.strip()) for line in rows.splitlines()]

    def run(self, commands):
        """Variables last from one call to the next, as in a terminal."""
        script = f"set -aeo pipefail; . ../variables\n{commands}\nexport -p > ../variables"
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        self.messages += done.stdout + done.stderr
        return done


def _lines(text):
    return [line.rstrip() for line in text.strip().splitlines()]
