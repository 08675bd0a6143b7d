"""Reading the manual's examples, for the tests that run them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = {page.stem: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def text(page):
    return PAGES[page].read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.M | re.S)


def commands(page, program="marl-ros"):
    """The words after the program's name, on each line of a shell block that starts with it."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    ours = (line.removeprefix(program) for line in lines if re.match(rf"{program} \w", line))
    return [shlex.split(line, comments=True) for line in ours]


def save_files(page, folder):
    """Those whose blocks start with a comment that names them, and an arm of the reader's own."""
    (folder / "my_arm.urdf.xacro").write_bytes((ROOT / "urdf" / "arm.urdf.xacro").read_bytes())
    for block in (*blocks(page, "yaml"), *blocks(page, "python")):
        if named := re.match(r"# (\S+\.(yaml|py))\n", block):
            (folder / named[1]).parent.mkdir(exist_ok=True)
            (folder / named[1]).write_text(block, "utf-8")
