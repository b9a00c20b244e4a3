"""A row of the routine table, and the C functions that it expands to."""

import re
from dataclasses import dataclass, replace

from datatypes import Type, Types


@dataclass(frozen=True)
class Parameter:
    c_type: str  # ends in a blank or a star, so that the name can follow
    name: str

    def __str__(self) -> str:
        return self.c_type + self.name


CONTEXT = Parameter("shmem_ctx_t ", "ctx")


@dataclass(frozen=True)
class Prototype:
    result: str  # as Parameter.c_type
    name: str
    parameters: tuple[Parameter, ...]

    @staticmethod
    def parse(text: str) -> "Prototype":
        def split(declaration: str) -> Parameter:
            name = re.split(r"[ *]", declaration)[-1]
            return Parameter(declaration.removesuffix(name), name)

        head, _, tail = text.removesuffix(")").partition("(")
        function = split(head)
        parameters = () if tail == "void" else tuple(map(split, tail.split(", ")))
        return Prototype(function.c_type, function.name, parameters)

    def __str__(self) -> str:
        return f"{self.result}{self.name}({', '.join(map(str, self.parameters)) or 'void'})"

    def renamed(self, name: str) -> "Prototype":
        return replace(self, name=name)

    def with_context(self) -> "Prototype":
        name = self.name.replace("shmem_", "shmem_ctx_", 1)
        return Prototype(self.result, name, (CONTEXT, *self.parameters))

    def of_type(self, datatype: Type) -> "Prototype":
        return Prototype.parse(substitute(str(self), datatype))


def substitute(text: str, datatype: Type) -> str:
    """Fill in the placeholders of a prototype or a body."""
    c_type = datatype.c_type
    is_floating = c_type in ("float", "double")
    values = {
        "TYPENAME": datatype.name,
        "SIZE": datatype.name,
        "TYPE": c_type,
        "TO_BITS": f"{c_type}_bits" if is_floating else "(uint64_t)",
        "FROM_BITS": f"{c_type}_from_bits" if is_floating else f"({c_type})",
    }
    return re.sub("|".join(values), lambda match: values[match.group()], text)


@dataclass(frozen=True)
class Function:
    """One exported C function."""

    prototype: Prototype
    body: str
    fields: tuple[str, ...]  # initialisers of its struct routine, besides the name


@dataclass(frozen=True)
class Routine:
    """A declaration with placeholders, and the body of its wrapper.

    In the body, `R` is the routine's description and `ctx` its context, or the default one.
    """

    declaration: str
    body: str
    types: Types = ()
    fields: tuple[str, ...] = ()
    has_context_form: bool = False
    has_generic: bool = False
    deprecated: bool = False
    returns: bool = True
    is_local: bool = False  # it needs no job, and the library for MPI programs has it too

    @property
    def prototype(self) -> Prototype:
        return Prototype.parse(self.declaration)

    @property
    def generic_name(self) -> str:
        return self.prototype.name.replace("TYPENAME_", "")

    def forms(self) -> list[Prototype]:
        plain = self.prototype
        return [plain, plain.with_context()] if self.has_context_form else [plain]

    def functions(self) -> list[Function]:
        functions = []
        for form in self.forms():
            body = self.body
            if self.has_context_form and CONTEXT not in form.parameters:
                body = re.sub(r"\bctx\b", "SHMEM_CTX_DEFAULT", body)
            if not self.types:
                functions.append(Function(form, body, self.fields))
            for datatype in self.types:
                fields = [f".size = {datatype.size}", *self.fields]
                if datatype.element:
                    fields.append(f".type = TYPE_{datatype.element}")
                typed_body = substitute(body, datatype)
                functions.append(Function(form.of_type(datatype), typed_body, tuple(fields)))
        return functions


# The routines of each manual page.
Families = dict[str, list[Routine]]


def routines_of(families: Families) -> list[Routine]:
    return [routine for family in families.values() for routine in family]


def local_part(families: Families, is_local: bool = True) -> Families:
    parts = {
        page: [routine for routine in family if routine.is_local == is_local]
        for page, family in families.items()
    }
    return {page: family for page, family in parts.items() if family}


def functions_of(families: Families) -> list[Function]:
    return [function for routine in routines_of(families) for function in routine.functions()]
