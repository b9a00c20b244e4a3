"""The exported functions: each describes itself and calls a type-erased entry point."""

import re

from communicators import in_library
from model import Families, Function, Prototype, functions_of


def definition(function: Function, prototype: Prototype) -> list[str]:
    used = set(re.findall(r"\w+", function.body))
    if "ACTIVE_SET" in used:
        used |= {"PE_start", "logPE_stride", "PE_size"}
    if "WATCH" in used:
        used |= {"ivars", "nelems", "status", "cmp"}
    statements = [
        f"(void){parameter.name};"
        for parameter in prototype.parameters
        if parameter.name not in used | {"..."}
    ]
    if function.body:
        fields = ", ".join((f'.name = "{function.prototype.name}"', *function.fields))
        statements.insert(0, f"static const struct routine routine = {{{fields}}};")
        statements += re.split(r"(?<=;) ", re.sub(r"\bR\b", "&routine", function.body))
    return ["", str(prototype), "{", *(f"    {statement}" for statement in statements), "}"]


def source(families: Families) -> list[str]:
    lines = ['#include "api/generate/wrapper.h"']
    for function in functions_of(families):
        name = function.prototype.name
        lines += definition(function, function.prototype.renamed(f"p{name}"))
        lines.append(f"WEAK_ALIAS({name});")
    return lines


def source_for_communicators(families: Families) -> list[str]:
    lines = ['#include "mpi/entry.h"']
    for function in functions_of(families):
        prototype = in_library(function.prototype)
        lines += ["", f"{prototype};", *definition(function, prototype)]
    return lines
