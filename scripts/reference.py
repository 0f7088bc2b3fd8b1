"""Write docs/reference.md from the public signatures and docstrings, and the commands' options."""

import inspect
import pkgutil
import re
from collections import Counter
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from textwrap import dedent, fill, indent
from types import NoneType
from typing import Literal, Union, Unpack, get_args, get_origin

from typer import Context
from typer.main import get_command

import mottle
from mottle.cli.main import app

PAGE = Path(__file__).parents[1] / "docs/reference.md"
INTRODUCTION = """\
# Reference

What this page and the guides name keeps working in later releases; anything else is internal. A
class's fields are those in its signature, and one without a package before its name is only
returned or inherited, never imported. `make reference` writes this page from the source.
"""
PACKAGES = "io segment paint compare match stats table learn reduce cluster ink hardware report"
# Mottle's packages call these of each other, so they have no underscore.
INTERNAL = {
    "Alignment": "announce aligned then unaligned warp_picture",
    "Estimator": "check_options from_stored to_stored",
    "Legend": "described of",
    "Picture": "is_small mapped pixels read sampled_channels samples with_result with_spacing",
    "Project": "by cover",
    "Recognizer": "from_stored lacks",
    "Sample": "of",
    "Segmenter": "band_map depth_of described digest from_stored job",
    "SignificanceTreeClassifier": "nodes",
    "Source": "as_written column decimal_mark in_errors is_file labels named title values words",
    "Visit": "plane",
}
_SHARED_FROM = 4  # public subclasses, for a base to be described once
_SECTION = re.compile(r"^([A-Z]\w+):\n((?: {4}.*\n?|\n(?= {4}))+)", re.MULTILINE)
_EXAMPLE = re.compile(r"^>>> (?:.+\n?|\n(?=>>> ))+", re.MULTILINE)


def exported(package):
    found = {name: getattr(package, name) for name in package.__all__}
    kinds = inspect.isfunction, inspect.isclass
    return {name: value for name, value in found.items() if any(kind(value) for kind in kinds)}


@cache
def classes_in(name):
    """By name, since an annotation may be only that."""
    package = import_module(name)
    paths = getattr(package, "__path__", [])
    modules = [import_module(m.name) for m in pkgutil.walk_packages(paths, f"{name}.")]
    found = (c for module in modules for _, c in inspect.getmembers(module, inspect.isclass))
    return {c.__name__: c for c in found if c.__module__.startswith(f"{name}.")}


def returned_by(function):
    known = classes_in(".".join(function.__module__.split(".")[:2]))
    words = re.findall(r"\w+", inspect.formatannotation(function.__annotations__.get("return")))
    return [known[word] for word in words if word in known]


def choices_of(hint):
    if get_origin(hint) is Literal:
        return [repr(choice) for choice in get_args(hint)]
    if get_origin(hint) is not Union:
        return [] if hint is NoneType else ["…"]
    return [choice for part in get_args(hint) for choice in choices_of(part)]


def signature(name, value):
    """Without types, but with the words that a parameter takes."""
    parts = []
    for p in inspect.signature(value).parameters.values():
        if p.kind in (p.KEYWORD_ONLY, p.VAR_KEYWORD) and not any(s[0] == "*" for s in parts):
            parts.append("*")
        if get_origin(p.annotation) is Unpack:
            parts += [f"{key}=…" for key in get_args(p.annotation)[0].__annotations__]
        elif p.name not in ("self", "cls") and not p.name.startswith("_"):
            text = str(p.replace(annotation=p.empty, default=p.empty))
            choices = dict.fromkeys(choices_of(p.annotation))
            default = "…" if repr(p.default).startswith("<") else repr(p.default)
            text += f": {'|'.join(choices)}" * bool(choices.keys() - {"…"})
            parts.append(text if p.default is p.empty else f"{text}={default}")
    return f"{name}({', '.join(parts)})".replace("*, **", "**")


def markdown(docstring):
    def section(match):
        title, body = match[1], dedent(match[2])
        if body.startswith(">>>"):
            return body
        body = re.sub(r"^([\w*]+(?:, \w+)*):", r"- `\1`:", body, flags=re.MULTILINE)
        return f"{title}:\n\n" * (title != "Args") + re.sub(r"\n +", " ", body)

    text = _SECTION.sub(section, docstring)
    return _EXAMPLE.sub(lambda match: f"```pycon\n{match[0].strip()}\n```\n", text).strip()


def members_of(owners):
    """The functions behind the public methods and properties, and whether each is called."""
    found = {}
    for owner in reversed(owners):
        for name, member in vars(owner).items():
            is_field = isinstance(member, property | cached_property)
            wrapped = (getattr(member, part, None) for part in ("fget", "func", "__func__"))
            function = next(filter(None, wrapped), member)
            hidden = name[0] == "_" or name in INTERNAL.get(owner.__name__, "").split()
            if inspect.isfunction(function) and is_ours(function) and not hidden:
                found[name] = function, not is_field
    return found


def is_ours(value):
    return value.__module__.startswith("mottle.")


class Reference:
    """`text` is the page, and `undocumented` names what has no words in it."""

    def __init__(self):
        self.undocumented, self._titles, self._waiting = [], {}, []
        packages = [mottle, *(getattr(mottle, name) for name in PACKAGES.split())]
        assert {*mottle.__all__} - {*exported(mottle)} == {*PACKAGES.split()}
        for package in packages:
            for name, value in exported(package).items():
                self._titles.setdefault(value, f"{package.__name__}.{name}")
        bases = Counter(
            b for c in self._titles for b in getattr(c, "__mro__", ())[1:] if is_ours(b)
        )
        self._shared = {base for base, count in bases.items() if count >= _SHARED_FROM}
        names = ["Commands", *(package.__name__ for package in packages)]
        parts = [INTRODUCTION, " · ".join(map(link, names)), "## Commands"]
        parts += self._commands("mottle", get_command(app))
        for package in packages:
            parts += [f"## {package.__name__}", self._words(package.__name__, package.__doc__)]
            self._waiting = [
                v
                for n, v in exported(package).items()
                if self._titles[v] == f"{package.__name__}.{n}"
            ]
            for value in self._waiting:  # it grows by what these return and inherit
                parts += self._entry(value)
        self.text = "\n\n".join(part.strip() for part in parts if part) + "\n"

    def _words(self, title, docstring):
        if not docstring:
            self.undocumented.append(title)
        return markdown(inspect.cleandoc(docstring or ""))

    def _link(self, value):
        if value not in self._titles:
            taken = value.__name__ in self._titles.values()
            self._titles[value] = value.__name__ + f" of {value.__module__.split('.')[1]}" * taken
            self._waiting.append(value)
        return link(self._titles[value], value.__name__)

    def _result(self, function):
        return "".join(f" → {self._link(kind)}" for kind in returned_by(function))

    def _entry(self, value):
        title, name = self._titles[value], value.__name__
        # Dataclasses and named tuples make up a docstring from their signature.
        docstring = None if (value.__doc__ or "").startswith(f"{name}(") else value.__doc__
        heading, words = f"### {title}", self._words(title, docstring)
        if inspect.isfunction(value):
            return heading, f"`{signature(name, value)}`{self._result(value)}", words
        is_called = value not in self._shared and not issubclass(value, Exception)
        bases = [base for base in value.__mro__[1:] if base in self._shared]
        lines = []
        owners = [owner for owner in value.__mro__ if is_ours(owner) and owner not in bases]
        for member, (function, is_method) in members_of(owners).items():
            text = (
                inspect.getdoc(getattr(value, member))
                if function.__doc__ is None
                else function.__doc__
            )
            if text or not re.search(rf"`{member}`", words):
                call = signature(member, function) if is_method else member
                text = self._words(f"{title}.{member}", text)
                line = f"`.{call}`{self._result(function)}: {text}"
                lines.append(f"- {indent(line, '  ').lstrip()}")
        inherited = "" if value in self._shared else ", ".join(map(self._link, bases))
        return (
            heading,
            f"`{signature(name, value)}`" if is_called else "",
            words,
            "\n".join(lines),
            inherited and fill(f"See also {inherited}.", 120, break_on_hyphens=False),
        )

    def _commands(self, title, command):
        if hasattr(command, "commands"):
            inner = command.commands.items()
            return [part for name, c in inner for part in self._commands(f"{title} {name}", c)]
        rows = ["| option | meaning |", "|---|---|"]
        for parameter in command.params:
            usage, meaning = parameter.get_help_record(Context(command))
            self._words(f"{title} {usage}", parameter.help)
            usage = usage if usage.startswith("-") else usage.split()[0]
            cells = f"`{usage}`", " ".join(meaning.split()).replace("<", "&lt;")
            rows.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
        return [f"### {title}", self._words(title, command.help), "\n".join(rows)]


def link(title, text=None):
    return f"[{text or title}](#{title.lower().replace('.', '').replace(' ', '-')})"


if __name__ == "__main__":
    reference = Reference()
    PAGE.write_text(reference.text, "utf-8")
    if reference.undocumented:
        raise SystemExit(f"Without a docstring: {', '.join(reference.undocumented)}")
