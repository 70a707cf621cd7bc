"""Runs the manual's examples, and checks that it names every option."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import PALETTIZE, ROOT, run, unsanitized

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


@unsanitized
@pytest.mark.parametrize("language, command", [("sh", ["bash", "-euc"]),
                                               ("python", [sys.executable, "-c"])])
def test_every_example_runs(language, command):
    if language == "python" and not Path(PALETTIZE).with_name("python").is_dir():
        pytest.skip("this build has no Python module")
    shutil.copytree(ROOT / "samples", "samples")
    path = f"{Path(PALETTIZE).parent}:{os.environ['PATH']}"
    pair = "palettize compress samples/coffee.png -o pairs"
    examples = re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    assert len(examples) >= 3
    environment = {**os.environ, "PATH": path, "HOME": "."}
    if language == "python":
        subprocess.run(pair.split(), check=True, env=environment)
    for example in examples:
        subprocess.run([*command, example], check=True, env=environment)


def test_every_option_is_documented():
    for command in ("compress", "reconstruct", "quantize", "animate", "cluster", "batch",
                    "palette", "compare"):
        options = set(re.findall(r"--[a-z-]+", run(command, "--help").stdout.decode()))
        assert options - {"--help", "--output"} <= set(re.findall(r"--[a-z-]+", MANUAL))
