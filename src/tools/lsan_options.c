/* The compiler wrappers link this into a program that has LeakSanitizer, since only the program
 * itself can change these defaults. Definitions of its own, or LSAN_OPTIONS, override them. */

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
__attribute__((weak)) const char *__lsan_default_options(void);
__attribute__((weak)) const char *__lsan_default_suppressions(void);

/* The sanitizer of gcc 12 takes a loaded library's thread-local storage to have a header if it lies
 * 16 bytes into a page, as UCX's often does, and crashes at exit. */
const char *__lsan_default_options(void)
{
    return "intercept_tls_get_addr=0:print_suppressions=0";
}

/* Without shmem_finalize, UCX is still running when leaks are sought, and keeps some of its
 * pointers in memory that is not searched. PMIx 4.2.2's hash store loses a value at each look-up,
 * on a thread of its own. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libucs.so\nleak:libpmix.so";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
