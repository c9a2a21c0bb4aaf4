"""The examples in the docs run, and print what they say."""

import doctest
import re
import runpy

import pytest

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", [page for page in PAGES if ">>>" in page.read_text()], ids=lambda page: page.name)
def test_examples_in_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text()
    for name, content in re.findall(r"```toml\n# (\S+\.toml)\n(.*?)```", text, re.DOTALL):
        (tmp_path / name).write_text(content)
    examples = doctest.DocTestParser().get_doctest(text.replace("```", ""), {}, page.name, str(page), 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(examples)
    assert attempted and not failed


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^):#]+)[#)]", page.read_text())]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_api_page_says_what_the_docstrings_do():
    script = runpy.run_path(str(ROOT / "docs" / "update_api.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["current_page"](), "run python docs/update_api.py"
