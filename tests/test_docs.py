"""The examples in the docs run, and print what they say."""

import doctest
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def shell(command):
    words = [sys.executable, "-m", *shlex.split(command)]
    print(subprocess.run(words, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout)


def examples_in(kind, block):
    """Python after `>>>`, one command after `$`, or a file whose first line is a comment with its name."""
    first, _, rest = block.partition("\n")
    if kind == "console":
        return [doctest.Example(f"shell({first.removeprefix('$ ')!r})", rest)]
    if kind == "toml" and first.endswith(".toml"):
        return [doctest.Example(f"_ = Path({first.removeprefix('# ')!r}).write_text({rest!r})", "")]
    return doctest.DocTestParser().get_examples(block)


@pytest.mark.parametrize("page", [page for page in PAGES if ">>>" in page.read_text()], ids=name_of)
def test_examples_in_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    examples = [example for block in blocks for example in examples_in(*block)]
    test = doctest.DocTest(examples, {"shell": shell, "Path": Path}, page.name, str(page), 0, None)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(test)
    assert attempted and not failed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text())]
    targets = [(page.parent / path if path else page, anchor) for page, path, anchor in links]
    lost = [(path, anchor) for path, anchor in targets if not path.exists() or (anchor and anchor not in anchors(path))]
    assert links and lost == []


def test_the_api_page_lists_every_public_name():
    script = runpy.run_path(str(ROOT / "docs" / "update_api.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["current_page"](), "run python docs/update_api.py"


def test_the_version_is_that_of_the_changelogs_first_heading():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert re.findall(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[0] == version
