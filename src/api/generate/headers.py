"""Prototypes, C11 generics and C++ overloads."""

from datatypes import distinct
from model import Families, Prototype, Routine, functions_of, routines_of


def guarded(name: str, lines: list[str]) -> list[str]:
    guard = f"REPROSHMEM_{name.upper()}_H"
    return [f"#ifndef {guard}", f"#define {guard}", "", *lines, "", "#endif"]


def prototypes(families: Families, prefix: str = "") -> list[str]:
    lines = ["#ifdef __cplusplus", 'extern "C" {', "#endif"]
    for page, family in families.items():
        lines += ["", f"/* {page}(3) */"]
        for routine in family:
            attribute = "" if routine.returns else "__attribute__((noreturn)) "
            for function in routine.functions():
                prototype = function.prototype
                lines.append(f"{attribute}{prototype.renamed(prefix + prototype.name)};")
    return [*lines, "", "#ifdef __cplusplus", "}", "#endif"]


def associations(routine: Routine, form: Prototype, patterns: list[str]) -> list[str]:
    return [
        f"{pattern.format(datatype.c_type)}: {form.of_type(datatype).name}"
        for datatype in distinct(routine.types)
        for pattern in patterns
    ]


def generic_macro(routine: Routine) -> str:
    """Select by the first argument that has the routine's type."""
    parameters = routine.prototype.parameters
    position = next(i for i, parameter in enumerate(parameters) if "TYPE" in parameter.c_type)
    selector = parameters[position]
    if routine.has_context_form:
        # A context cannot be dereferenced, so these select by the pointer's own type.
        plain, with_context = routine.forms()
        patterns = ["{} *", "const {} *"] if "const" in selector.c_type else ["{} *"]
        arguments, passed = "...", "__VA_ARGS__"
        lines = [
            "_Generic(SHMEMI_FIRST(__VA_ARGS__, 0)",
            *associations(routine, plain, patterns),
            "shmem_ctx_t: _Generic(SHMEMI_SECOND(__VA_ARGS__, 0)",
            *associations(routine, with_context, patterns),
            "default: shmemi_generic_does_not_take_this_type)",
        ]
    else:
        names = [parameter.name for parameter in parameters[: position + 1]]
        arguments = ", ".join(names + ["..."] * (len(names) < len(parameters)))
        passed = arguments.replace("...", "__VA_ARGS__")
        star = "*" if "*" in selector.c_type else ""
        lines = [
            f"_Generic({star}({selector.name})",
            *associations(routine, routine.prototype, ["{}"]),
        ]
    selection = ", \\\n        ".join(lines)
    return f"#define {routine.generic_name}({arguments}) \\\n    {selection})({passed})"


def overloads(routine: Routine, c_functions: set[Prototype]) -> list[str]:
    lines = []
    for form in routine.forms():
        for datatype in distinct(routine.types):
            target = form.of_type(datatype)
            overload = target.renamed(routine.generic_name)
            arguments = ", ".join(parameter.name for parameter in target.parameters)
            if overload not in c_functions:
                lines.append(f"inline {overload} {{ return {target.name}({arguments}); }}")
    return lines


def generics(families: Families) -> list[str]:
    routines = [routine for routine in routines_of(families) if routine.has_generic]
    c_functions = {function.prototype for function in functions_of(families)}
    return [
        "#if defined(__cplusplus)",
        'extern "C++" {',
        *(line for routine in routines for line in overloads(routine, c_functions)),
        "}",
        "#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L",
        *map(generic_macro, routines),
        "#endif",
    ]
