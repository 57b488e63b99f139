"""The examples of the manual and of the docstrings work, and the folders keep their layers."""

import ast
import doctest
import importlib
import re
import tomllib
from pathlib import Path

import pytest
import typer

from supersite.app.cli.tree import build
from supersite.stream.config import parse_config
from supersite.stream.flow import product

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MAY_IMPORT = {"models": [], "connectors": [], "stream": ["models", "connectors"]}
SOURCES = [
    path for folder in (*MAY_IMPORT, "app") for path in sorted((ROOT / folder).rglob("*.py"))
]


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        if page.stem != "tutorial"  # Its blocks are one script, which test_package.py runs.
        for number, block in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)
        )
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_example_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {"__name__": "example"})


@pytest.mark.parametrize("text", blocks("toml"))
def test_config_example_loads(text, tmp_path):
    parse_config(tomllib.loads(text), tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_options_and_links_exist(page):
    text, root = page.read_text().replace("\\\n", " "), typer.main.get_command(build())
    for line in re.findall(r"(?:^ *|`|uv run )supersite ([a-z][^`\n#|>]*)", text, re.M):
        command, words = root, line.split()
        while words and hasattr(command, "commands") and words[0].islower() and words[0][0] != "-":
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", line)) <= known | {"--help"}, line
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize(
    "path", [p for p in SOURCES if ">>>" in p.read_text()], ids=lambda p: p.stem
)
def test_docstring_examples(path):
    # By its installed name: numba's cache remembers the name that a module was compiled under.
    name = ".".join(["supersite", *path.relative_to(ROOT).with_suffix("").parts])
    assert doctest.testmod(importlib.import_module(name.removesuffix(".__init__"))).failed == 0


def test_the_diagram_is_that_of_the_dataflow():
    assert f"```mermaid\n{product().mermaid()}\n```" in (ROOT / "docs/architecture.md").read_text()


def test_folders_import_only_what_they_may():
    for path in SOURCES:
        folder, *inner = path.relative_to(ROOT).parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                top = (node.module or "").split(".")[0]
                assert top != "bytewax" or folder == "stream", path
                if node.level > len(inner) and folder in MAY_IMPORT:
                    assert top in (folder, *MAY_IMPORT[folder]), path
