"""Every example of the docstrings, the README and the manual runs."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import jointdiag

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MODULES = [
    module.name
    for module in pkgutil.walk_packages(jointdiag.__path__, "jointdiag.")
    if "._core_" not in module.name
]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [*filter(snippets, PAGES)], ids=lambda p: str(p.relative_to(ROOT)))
def test_the_snippets_of_a_page_run(page):
    namespace = {"__name__": "__main__"}
    for snippet in snippets(page):
        exec(compile(snippet, str(page), "exec"), namespace)


def test_the_docstring_examples_hold():
    results = [
        doctest.testmod(importlib.import_module(name), extraglobs={"jd": jointdiag, "np": np})
        for name in MODULES
    ]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 20
