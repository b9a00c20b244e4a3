# Flags that keep the compiler to IEEE arithmetic, and the processor family for the kernels.
AC_DEFUN([REPROSHMEM_ARITHMETIC], [
STRICT_FP_FLAGS="-fno-fast-math -ffp-contract=off"
AS_CASE([$host_cpu],
    [x86_64], [STRICT_FP_FLAGS="$STRICT_FP_FLAGS -mfpmath=sse"],
    [aarch64], [],
    [AC_MSG_ERROR([ReproSHMEM runs on x86-64 and AArch64, not on $host_cpu])])
AC_SUBST([STRICT_FP_FLAGS])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
])
