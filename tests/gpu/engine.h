/* The parts of the program that tests the module without the library. */
#ifndef TESTS_GPU_ENGINE_H
#define TESTS_GPU_ENGINE_H

#include "../common/basics.h"
#include "arith/arrays.h"
#include "memory/gpu_interface.h"
#include "memory_kinds.h"

extern const struct gpu_module *module;
extern const struct engine *gpu, *host;

/* A failure that the module reports ends the process with this status, silently if expected. */
enum { REPORTED = 42 };
extern bool failure_is_expected;

#define ON_GPU(statement) (module->enter(0), (void)(statement), module->leave())
#define BEHIND_STREAM(statement) (module->enter_behind(0), (void)(statement), module->leave())

/* Each compares one call with the host engine's, with every operand in the given kind of memory.
 * KINDS draws a kind for each. */
bool fold_agrees(enum kind kind, enum elem_type type, enum reduce_op op, enum values values,
                 size_t nsources, size_t count);
bool arrays_agree(enum kind kind, enum elem_type type, enum values values, bool dot, uint64_t start,
                  size_t count);
bool wide_agrees(enum kind kind, enum elem_type type, enum values values, size_t count);
bool copy_agrees(enum kind to, enum kind from, size_t bytes);
bool join_agrees(enum kind kind, size_t unit, size_t nslices, size_t slice_units);

enum keys { SORTED, SHUFFLED, REVERSED, SKEWED_SORTED, SKEWED_SHUFFLED, KEYS_COUNT };
bool keys_agree(enum kind kind, enum elem_type type, enum values values, enum keys order,
                size_t nkeys, size_t count);
/* Some of the keys get these numbers of values, and the others none. */
bool spans_agree(enum elem_type type, enum values values, const size_t *lengths, size_t nlengths,
                 size_t nkeys);
bool bad_key_agrees(enum kind kind, size_t nkeys, size_t count, int32_t bad);

void test_traffic(void);
void test_every_result_is_checked(void);
void test_plan_without_memory(void);
void test_device_memory_faults(void);

#endif
