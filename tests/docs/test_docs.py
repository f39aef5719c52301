import re
import runpy

import pytest

from tests.docs.tables import PAGES, ROOT, regenerated

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_generated_tables_are_current(page):
    text = page.read_text("utf-8")
    assert text == regenerated(text), "run `make docs`"


@every_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text("utf-8")):
        file, _, anchor = target.partition("#")
        linked = page.parent / file if file else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)$", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(snippets, PAGES)), ids=lambda page: page.name)
def test_python_snippets_run(page, tmp_path, monkeypatch):
    """A page's snippets are one program, run in an empty folder with the shipped folders linked."""
    for folder in ("agents", "configs", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.py").write_text("\n".join(snippets(page)), "utf-8")
    assert runpy.run_path("page.py")
