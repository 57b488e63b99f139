"""Telling a file's format from its content."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from . import instruments, networks
from .declaration import Format, Sign
from .parsing.layout import Layout
from .parsing.plain import read_table
from .parsing.sheets.open_file import OpenFile
from .reading import Reading


def read_any(file: OpenFile) -> Reading:
    for format in formats():
        if _can_show(file, format.sign) and format.recognises(file):
            if isinstance(format, Format):
                return format.read(file)
            return read_table(file.table, format, file.remarks)
    return read_table(file.table, Layout(), file.remarks)


@cache
def formats() -> list[Format | Layout]:
    """Every format that a module of `instruments` or `networks` declares."""
    modules = (
        import_module(f"{package.__name__}.{module.name}")
        for package in (instruments, networks)
        for module in iter_modules(package.__path__)
    )
    return sorted((f for module in modules for f in module.FORMATS), key=lambda f: f.sign)


def _can_show(file: OpenFile, sign: Sign) -> bool:
    """A workbook has no lines, and a Parquet file no cells outside its table."""
    if sign == Sign.LINES:
        return file.container == "text"
    return sign != Sign.CELLS or file.container != "parquet"
