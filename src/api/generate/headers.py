"""Prototypes, C11 generics and C++ overloads."""

from datatypes import distinct
from model import Families, Prototype, Routine, functions_of, routines_of, substitute


def guarded(name: str, lines: list[str]) -> list[str]:
    guard = f"REPROSHMEM_{name.upper()}_H"
    return [f"#ifndef {guard}", f"#define {guard}", "", *lines, "", "#endif"]


def with_c_linkage(lines: list[str]) -> list[str]:
    opening = ["#ifdef __cplusplus", 'extern "C" {', "#endif"]
    return [*opening, *lines, "", "#ifdef __cplusplus", "}", "#endif"]


def prototypes(families: Families, prefix: str = "") -> list[str]:
    lines = []
    for page, family in families.items():
        lines += ["", f"/* {page}(3) */"]
        for routine in family:
            attribute = "" if routine.returns else "__attribute__((noreturn)) "
            for function in routine.functions():
                prototype = function.prototype
                lines.append(f"{attribute}{prototype.renamed(prefix + prototype.name)};")
    return with_c_linkage(lines)


def associations(routine: Routine, form: Prototype, patterns: list[str]) -> list[str]:
    return [
        f"{substitute(pattern, datatype)}: {form.of_type(datatype).name}"
        for datatype in distinct(routine.types)
        for pattern in patterns
    ]


def argument(position: int, count: int) -> str:
    """An expression with the type of one of count arguments, which may hold commas."""
    if position == 0:
        return "SHMEMI_FIRST(__VA_ARGS__, 0)"
    if position != 1:
        raise ValueError("a generic can select only by its first or second argument")
    return f"SHMEMI_SECOND({count}, __VA_ARGS__)"


def generic_macro(routine: Routine) -> str:
    """Select by the first argument that has the routine's type."""
    parameters = routine.prototype.parameters
    count = len(parameters)
    position = next(i for i, parameter in enumerate(parameters) if "TYPE" in parameter.c_type)
    selector = parameters[position]
    arguments, passed = "...", "__VA_ARGS__"
    if routine.has_context_form:
        # A context cannot be dereferenced, so these select by the pointer's own type.
        plain, with_context = routine.forms()
        patterns = ["TYPE *", "const TYPE *"] if "const" in selector.c_type else ["TYPE *"]
        lines = [
            f"_Generic({argument(position, count)}",
            *associations(routine, plain, patterns),
            f"shmem_ctx_t: _Generic({argument(position + 1, count)}",
            *associations(routine, with_context, patterns),
            "default: shmemi_generic_does_not_take_this_type)",
        ]
    else:
        chosen = argument(position, count)
        if position == 1 and count <= 3:
            # The compiler can part two arguments itself, whatever they hold.
            first = parameters[0].name
            arguments, passed = f"{first}, ...", f"{first}, __VA_ARGS__"
            chosen = f"__builtin_choose_expr(1, __VA_ARGS__{', 0' * (3 - count)})"
        star = "*" if "*" in selector.c_type else ""
        pointee = selector.c_type.removeprefix("const ").strip("* ")
        lines = [f"_Generic({star}{chosen}", *associations(routine, routine.prototype, [pointee])]
    selection = ", \\\n        ".join(lines)
    return f"#define {routine.generic_name}({arguments}) \\\n    {selection})({passed})"


def overloads(routine: Routine, c_functions: set[Prototype], linkage: str) -> list[str]:
    lines = []
    for form in routine.forms():
        for datatype in distinct(routine.types):
            target = form.of_type(datatype)
            overload = target.renamed(routine.generic_name)
            arguments = ", ".join(parameter.name for parameter in target.parameters)
            if overload in c_functions:
                continue
            if "CALL_SITE" in routine.body and linkage == "inline":
                # The C function itself, so that a trace's first caller is the program.
                lines.append(f'{overload} __asm__("{target.name}");')
            else:
                lines.append(f"{linkage} {overload} {{ return {target.name}({arguments}); }}")
    return lines


def generics(families: Families, linkage: str) -> list[str]:
    routines = [routine for routine in routines_of(families) if routine.has_generic]
    c_functions = {function.prototype for function in functions_of(families)}
    return [
        "#if defined(__cplusplus)",
        'extern "C++" {',
        *(line for routine in routines for line in overloads(routine, c_functions, linkage)),
        "}",
        "#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L",
        '#include "reproshmem/generic_arguments.h"',
        *map(generic_macro, routines),
        "#endif",
    ]
