# shellcheck shell=bash disable=SC2154 # the harness sets srcdir and builddir
# What the public headers declare, as the compiler sees it.

INCLUDES=(-I"$builddir/include" -I"$srcdir/include")
read -ra cc <<<"$CC"

# prototypes HEADER...: one on each line.
prototypes() {
    printf '#include <%s>\n' "$@" | "${cc[@]}" -std=c99 "${INCLUDES[@]}" -E -P -x c - |
        sed 's/^__attribute__((noreturn)) //' | grep -E '^[a-z].*[ *]p?(sh|start_|_)[a-z0-9_]+\(.*\);$'
}

declared_functions() {
    prototypes shmemx.h pshmem.h | sed -E 's/\(.*//; s/.*[ *]//' | sort
}

declared_macros() {
    echo '#include <shmemx.h>' | "${cc[@]}" -std=c11 "${INCLUDES[@]}" -E -dM -x c - |
        sed -nE 's/^#define (_?SHMEMX?_[A-Z_]+ [^ ]|shmemx?_[a-z_]+\().*/\1/p' | sed 's/[ (].*//'
}
