"""The manual: fills in the templates under man/, and lists the other names of each page.

A template's comment `also: PATTERN...` claims the matching constants and types of the headers.
"""

import re
import textwrap
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path

from datatypes import Types
from model import Prototype, Routine
from routines import EXTENSIONS, MPI, PAGES

ROOT = Path(__file__).resolve().parents[3]
DATE = "2027-01-02"
WIDTH = 70
QUOTE = '"'

FAST_MODE_NOTICE = r""".B Fast mode, the default, does not give reproducible bits.
For sums that repeat, set \fBSHMEM_REDUCE_MODE\fP to \fBordered\fP or
\fBexact\fP, or call \fBshmemx_team_set_reduce_mode\fP(3).
.PP"""

STRING = r'"((?:[^"]|"\s+")*)"'  # adjacent literals too
VARIABLE = re.compile(
    r",\s*".join((r"^VARIABLE\((\w+)", r"\w+", r"(\w+)", r"(\w+)", STRING, STRING, STRING)),
    re.MULTILINE,
)


def template(name: str, section: int) -> str:
    return (ROOT / f"man/man{section}/{name}.{section}.in").read_text()


def fill(text: str) -> str:
    return textwrap.fill(text, break_on_hyphens=False)


def declaration(prototype: Prototype) -> list[str]:
    unbreakable = re.sub(r"(?<!,) ", "~", f"{prototype};")
    lines = textwrap.wrap(unbreakable, WIDTH, subsequent_indent=" " * 8, break_long_words=False)
    text = "\n".join(lines).replace("~", " ")
    return text.replace(f"{prototype.name}(", rf"\fB{prototype.name}\fP(").splitlines()


def legend(types: Types) -> list[str]:
    names = ", ".join(datatype.name for datatype in types)
    if not types:
        return []
    return [".RS 4", *textwrap.wrap(f"{'SIZE' if types[0].bits else 'TYPENAME'}: {names}"), ".RE"]


def declarations(routines: list[Routine]) -> list[str]:
    """Routines that take the same types stand together, above a list of those types."""
    order = list(dict.fromkeys(routine.types for routine in routines))
    ordered = sorted(routines, key=lambda routine: order.index(routine.types))
    lines = []
    for types, group in groupby(ordered, key=lambda routine: routine.types):
        forms = [form for routine in group for form in routine.forms()]
        if len(types) == 1:
            forms, types = [form.of_type(types[0]) for form in forms], ()
        code = [line for form in forms for line in declaration(form)]
        lines += [".PP", ".nf", *code, ".fi", *legend(types)]
    return lines


def synopsis(page: str) -> str:
    family = PAGES[page]
    header = "shmemx_mpi" if page in MPI else "shmemx" if page in EXTENSIONS else "shmem"
    lines = [f".B #include <{header}.h>"]
    lines += declarations([routine for routine in family if not routine.deprecated])
    if deprecated := [routine for routine in family if routine.deprecated]:
        lines += [".PP", "Deprecated:", *declarations(deprecated)]
    if generics := [routine.generic_name for routine in family if routine.has_generic]:
        context = " A context may come first." * any(routine.has_context_form for routine in family)
        text = f"In C11 and C++ the arguments can select the type, with {', '.join(generics)}."
        lines += [".PP", *textwrap.wrap(text + context)]
    return "\n".join(lines)


def summary(page: str) -> str:
    return template(page, 3).partition(r"@NAMES@ \- ")[2].splitlines()[0]


def variables() -> str:
    lines = []
    table = (ROOT / "src/base/variables.def").read_text()
    for name, scope, has_old_name, choices, default, text in VARIABLE.findall(table):
        sentences = [text]
        if choices:
            sentences.append(f"Values: {', '.join(choices.replace(QUOTE, '').split())}.")
        sentences += [f"Default: {default}.", "Local." if scope == "LOCAL" else "Job-wide."]
        if has_old_name == "true":
            sentences.append(f"Also read as SMA_{name}.")
        lines += [".TP", f".B SHMEM_{name}", *map(fill, sentences)]
    return "\n".join(lines)


def has_name_without_type(routine: Routine) -> bool:
    """Users look a family up by this name, even if no generic has it."""
    return "SIZE" not in routine.prototype.name


def page(name: str, section: int) -> list[str]:
    if section == 7:
        pages = (f".TP\n.BR {page} (3)\n{fill(summary(page))}" for page in PAGES)
        parts = {"PAGES": "\n".join(pages), "VARIABLES": variables()}
    else:
        names = (r.generic_name for r in PAGES[name] if has_name_without_type(r))
        parts = {
            "NAMES": ",\n".join(dict.fromkeys(names)) + "\n",
            "FAST": FAST_MODE_NOTICE,
            "SYNOPSIS": synopsis(name),
        }
    text = template(name, section).replace("@NAMES@ ", "@NAMES@")
    filled = re.sub(r"@([A-Z]+)@", lambda match: parts[match.group(1)], text)
    title = f'.TH {name.upper()} {section} {DATE} ReproSHMEM "ReproSHMEM Manual"'
    return [title, ".nh", ".ad l", *filled.splitlines()]


def aliases() -> list[str]:
    """Lines of a public name and the page that it opens."""
    headers = "".join(
        (ROOT / "include" / name).read_text()
        for name in ("shmem_types.h", "shmem.h", "reproshmem/shmemx_types.h")
    )
    identifiers = set(re.findall(r"\b(?:_?SHMEMX?_[A-Z_]+|shmemx?_\w+_t)\b", headers))
    lines = []
    for name, family in PAGES.items():
        functions = {f.prototype.name for routine in family for f in routine.functions()}
        names = functions | {f"p{function}" for function in functions if name not in MPI}
        for routine in filter(has_name_without_type, family):
            names |= {form.name.replace("TYPENAME_", "") for form in routine.forms()}
        for pattern in " ".join(re.findall(r'^\.\\" also: (.*)', template(name, 3))).split():
            names |= {word for word in identifiers if fnmatchcase(word, pattern)}
        lines += [f"{alias} {name}" for alias in sorted(names - {name})]
    return lines
