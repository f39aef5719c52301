import inspect
import re
import runpy

import pytest

from tests.docs import reference
from tests.docs.tables import PAGES, ROOT, regenerated

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_generated_tables_are_current(page):
    text = page.read_text("utf-8")
    assert text == regenerated(text), "run `make docs`"


def test_the_api_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run `make docs`"


def test_every_public_function_has_a_docstring_that_names_only_real_arguments():
    public = {name: thing for part in reference.sections().values() for name, thing in part.items()}
    for name, kind in list(public.items()):
        if inspect.isclass(kind) and name not in reference.CONSTANTS:
            public |= {f"{name}.{key}": member for key, member in reference.members(kind)}
    for name, thing in public.items():
        if name in reference.CONSTANTS or inspect.isclass(thing):
            continue
        assert thing.__doc__, name
        described = set(re.findall(r"^    ([a-z_]+): ", inspect.getdoc(thing), re.MULTILINE))
        if callable(thing):
            assert described <= {each.name for each in reference.parameters(thing)}, name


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


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(snippets, PAGES)), ids=lambda page: page.name)
def test_python_snippets_run(page, tmp_path, monkeypatch):
    """A page's snippets are one program, run in an empty folder with the shipped folders linked."""
    for folder in ("agents", "configs", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.py").write_text("\n".join(snippets(page)), "utf-8")
    assert runpy.run_path("page.py")
