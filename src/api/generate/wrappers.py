"""The exported functions: each describes itself and calls a type-erased entry point."""

import re

from model import Families, Function, functions_of


def definition(function: Function) -> list[str]:
    prototype = function.prototype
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
        fields = ", ".join((f'.name = "{prototype.name}"', *function.fields))
        statements.insert(0, f"static const struct routine routine = {{{fields}}};")
        statements += re.split(r"(?<=;) ", re.sub(r"\bR\b", "&routine", function.body))
    return [
        "",
        str(prototype.renamed(f"p{prototype.name}")),
        "{",
        *(f"    {statement}" for statement in statements),
        "}",
        f"WEAK_ALIAS({prototype.name});",
    ]


def source(families: Families) -> list[str]:
    lines = ['#include "api/generate/wrapper.h"']
    return lines + [line for function in functions_of(families) for line in definition(function)]
