"""The type table: every C type that a routine's name can carry, and the sets that routines take."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Type:
    name: str  # TYPENAME or SIZE in a routine's name
    c_type: str
    element: str = ""  # its enum elem_type, without TYPE_
    typedef_of: str = ""  # the name of the basic type that it stands for on LP64
    bits: int = 0  # the element size of the untyped forms

    @property
    def size(self) -> str:
        return str(self.bits // 8) if self.bits else f"sizeof({self.c_type})"


TABLE = (
    Type("float", "float", "FLOAT"),
    Type("double", "double", "DOUBLE"),
    Type("longdouble", "long double", "LONG_DOUBLE"),
    Type("complexf", "shmemx_complexf_t", "COMPLEX_FLOAT"),
    Type("complexd", "shmemx_complexd_t", "COMPLEX_DOUBLE"),
    Type("char", "char", "CHAR"),
    Type("schar", "signed char", "INT8"),
    Type("short", "short", "INT16"),
    Type("int", "int", "INT32"),
    Type("long", "long", "INT64"),
    Type("longlong", "long long", "INT64"),
    Type("uchar", "unsigned char", "UINT8"),
    Type("ushort", "unsigned short", "UINT16"),
    Type("uint", "unsigned int", "UINT32"),
    Type("ulong", "unsigned long", "UINT64"),
    Type("ulonglong", "unsigned long long", "UINT64"),
    Type("int8", "int8_t", "INT8", "schar"),
    Type("int16", "int16_t", "INT16", "short"),
    Type("int32", "int32_t", "INT32", "int"),
    Type("int64", "int64_t", "INT64", "long"),
    Type("uint8", "uint8_t", "UINT8", "uchar"),
    Type("uint16", "uint16_t", "UINT16", "ushort"),
    Type("uint32", "uint32_t", "UINT32", "uint"),
    Type("uint64", "uint64_t", "UINT64", "ulong"),
    Type("size", "size_t", "UINT64", "ulong"),
    Type("ptrdiff", "ptrdiff_t", "INT64", "long"),
    Type("mem", "void", bits=8),
    *(Type(str(bits), "void", bits=bits) for bits in (8, 16, 32, 64, 128)),
)

Types = tuple[Type, ...]


def named(names: str) -> Types:
    by_name = {entry.name: entry for entry in TABLE}
    return tuple(by_name[name] for name in names.split())


def distinct(types: Types) -> Types:
    """Drop the typedefs that a compiler cannot tell from another member of the set."""
    names = {entry.name for entry in types}
    return tuple(entry for entry in types if entry.typedef_of not in names)


FLOAT_DOUBLE = named("float double")
REAL = FLOAT_DOUBLE + named("longdouble")
COMPLEX = named("complexf complexd")
FIXED_WIDTH = named("int8 int16 int32 int64 uint8 uint16 uint32 uint64")
UNSIGNED = named("uchar ushort uint ulong ulonglong")
OLD_INTEGER = named("short int long longlong")
INTEGER = named("char schar") + OLD_INTEGER + UNSIGNED + FIXED_WIDTH + named("size ptrdiff")

RMA = REAL + INTEGER
SUMMABLE = RMA + COMPLEX
BITWISE = UNSIGNED + FIXED_WIDTH + named("size")

BITWISE_ATOMIC = named("uint ulong ulonglong int32 int64 uint32 uint64")
ATOMIC = named("int long longlong") + BITWISE_ATOMIC + named("size ptrdiff")
WAITABLE = named("short ushort") + ATOMIC

MEM = named("mem")
SIZES = named("8 16 32 64 128")
OLD_SIZES = named("32 64")
