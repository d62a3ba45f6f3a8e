"""Translates whole files: one to a module, or the library's to its entries."""

from pathlib import Path

from .module import ModuleTranslator
from .source import Sources
from .text import TranslateError


def translate_file(path: Path) -> str:
    """A module with every function, kernel and rule of the file, and what they use of its siblings."""
    module = ModuleTranslator()
    Sources(path).open(path).declare(module)
    return "\n".join(module.finish().values())


def bundle_library(paths: list[Path]) -> dict[str, str]:
    """The text of each entry under its name. Code that has no translation is an error, even if nothing reaches it."""
    module, sources = ModuleTranslator(), Sources()
    stems: dict[str, Path] = {}
    for path in paths:
        if path.stem in stems:
            raise TranslateError(str(path), f"its entries would have the same names as those of {stems[path.stem]}")
        stems[path.stem] = path
        sources.open(path).declare(module)
    entries = module.finish()
    if module.refusals:
        first, *others = dict.fromkeys(module.refusals)
        raise TranslateError(*first, *others)
    return entries
