/* What the writer and the reader of a trace share. docs/trace-format.md describes the format. */
#ifndef TRACE_FORMAT_H
#define TRACE_FORMAT_H

#include <elf.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "arith/types.h"

#define TRACE_MAGIC "reproshmem-trace"

/* A file is named DIRECTORY/STEM-N.trace. A hybrid program writes both kinds. */
#define TRACE_PE_STEM "pe"
#define TRACE_RANK_STEM "rank"

enum {
    TRACE_VERSION = 2,
    TRACE_LINE_SIZE = 16384, /* holds PATH_MAX escaped bytes */
    TRACE_NAME_SIZE = 96,    /* of a team or a routine, with its terminator */
    TRACE_BUILD_ID_SIZE = 65,
    TRACE_MAX_OBJECTS = 1024,
    TRACE_MAX_CALLERS = 8,
    TRACE_MAX_VALUES = 16, /* a result with more reals is sampled and summarized */
};

/* Which of a result's reals a record has as its value number i. */
static inline uint64_t trace_value_index(uint64_t reals, unsigned i)
{
    if (reals <= TRACE_MAX_VALUES)
        return i;
    return reals / TRACE_MAX_VALUES * i + reals % TRACE_MAX_VALUES * i / TRACE_MAX_VALUES;
}

/* Seeding with the record's place in its file makes a lost or moved line fail too. */
static inline uint32_t trace_check(const char *text, size_t length, uint64_t records_before)
{
    return XXH32(text, length, (uint32_t)records_before);
}

/* Writes the GNU build ID of a PT_NOTE segment in hexadecimal. Leaves id alone if there is none. */
static inline void trace_build_id(const unsigned char *notes, size_t size, size_t alignment,
                                  char id[TRACE_BUILD_ID_SIZE])
{
    size_t mask = alignment == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        Elf64_Nhdr note;
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note;
        size_t data = (name + note.n_namesz + mask) & ~mask;
        if (data + note.n_descsz > size)
            return;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            for (size_t i = 0; i < note.n_descsz && i < TRACE_BUILD_ID_SIZE / 2; i++) {
                id[2 * i] = "0123456789abcdef"[notes[data + i] >> 4];
                id[2 * i + 1] = "0123456789abcdef"[notes[data + i] & 15];
                id[2 * i + 2] = '\0';
            }
            return;
        }
        at = (data + note.n_descsz + mask) & ~mask;
    }
}

#endif
