# The CUDA Toolkit, for the GPU module.
AC_DEFUN([REPROSHMEM_CUDA], [
AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
    [build the GPU module with the CUDA Toolkit in DIR (default: if nvcc is found)])],
    [], [with_cuda=auto])
AC_ARG_WITH([cuda-archs], [AS_HELP_STRING([--with-cuda-archs=LIST],
    [GPU architectures, as in 75,90 (default: all from 75 that the toolkit has)])],
    [], [with_cuda_archs=all])
AC_ARG_VAR([NVCC], [CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags, such as -ccbin COMPILER])

have_cuda=no
AS_IF([test "$with_cuda" != no], [
    _REPROSHMEM_FIND_CUDA
    AS_IF([test -z "$cuda_problem"], [_REPROSHMEM_CUDA_ARCHS
           have_cuda=yes],
          [test "$with_cuda" != auto], [AC_MSG_ERROR([--with-cuda: $cuda_problem])],
          [test -n "$NVCC"], [AC_MSG_WARN([no GPU module: $cuda_problem])])])
AM_CONDITIONAL([HAVE_CUDA], [test "$have_cuda" = yes])
])

# Sets NVCC, CUDA_CPPFLAGS and CUDA_LIBS, or else cuda_problem.
AC_DEFUN([_REPROSHMEM_FIND_CUDA], [
AS_CASE([$with_cuda],
    [yes|auto], [cuda_path=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin],
    [cuda_path=$with_cuda/bin])
AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_path])

cuda_problem=
AS_IF([test -z "$NVCC"], [cuda_problem="nvcc was not found in $cuda_path"], [
    AC_MSG_CHECKING([whether $NVCC works and is version 12 or later])
    cat >conftest.cu <<'END'
#include <cuda_runtime.h>
static_assert(CUDART_VERSION >= 12000, "too old");
__global__ void kernel() {}
END
    AS_IF([$NVCC $NVCCFLAGS -std=c++17 -arch=sm_75 -c conftest.cu >&AS_MESSAGE_LOG_FD 2>&1],
        [AC_MSG_RESULT([yes])],
        [AC_MSG_RESULT([no])
         cuda_problem="$NVCC is older than CUDA 12 or cannot compile (see config.log); NVCCFLAGS='-ccbin COMPILER' names another host compiler"])])

AS_IF([test -z "$cuda_problem"], [
    # Toolkits are laid out in many ways, and nvcc knows its own.
    cuda_dirs=$($NVCC $NVCCFLAGS --dryrun conftest.cu 2>&1 | tr -d '"' | tr ' =' '\n\n')
    CUDA_CPPFLAGS=$(echo "$cuda_dirs" | sed -n 's,^-I/,-isystem /,p' | sort -u | tr '\n' ' ')
    CUDA_LIBS=
    for cuda_dir in $(echo "$cuda_dirs" | sed -n 's/^-L//p'); do
        test -f "$cuda_dir/libcudart_static.a" && CUDA_LIBS="-L$(cd "$cuda_dir" && pwd)"
    done
    CUDA_LIBS="$CUDA_LIBS -lcudart_static -ldl -lrt -lpthread"

    AC_MSG_CHECKING([for the static CUDA runtime])
    AC_LANG_PUSH([C++])
    cuda_saved_CPPFLAGS=$CPPFLAGS cuda_saved_LIBS=$LIBS
    CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS" LIBS="$CUDA_LIBS $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <cuda_runtime.h>]], [[return cudaGetLastError();]])],
        [AC_MSG_RESULT([yes])],
        [AC_MSG_RESULT([no])
         cuda_problem="$CXX cannot link with libcudart_static.a (see config.log)"])
    CPPFLAGS=$cuda_saved_CPPFLAGS LIBS=$cuda_saved_LIBS
    AC_LANG_POP([C++])])
rm -f conftest.cu conftest.o
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_LIBS])
])

# Sets CUDA_GENCODE: machine code for each architecture, and PTX of the newest for later ones.
AC_DEFUN([_REPROSHMEM_CUDA_ARCHS], [
AC_MSG_CHECKING([for GPU architectures])
cuda_known=$($NVCC --list-gpu-code | sed -n 's/^sm_\(@<:@0-9@:>@*\)$/\1/p' | sort -n |
    awk '$[]1 >= 75' | tr '\n' ' ')
AS_CASE([$with_cuda_archs], [all|yes], [cuda_archs=$cuda_known],
    [cuda_archs=$(echo "$with_cuda_archs" | tr ',; ' '\n\n\n' | sed 's/^sm_//; /^$/d' | sort -nu | tr '\n' ' ')])
AS_IF([test -z "$cuda_archs"], [AC_MSG_ERROR([--with-cuda-archs is empty: choose among $cuda_known])])
CUDA_GENCODE=
for cuda_arch in $cuda_archs; do
    AS_CASE([" $cuda_known"], [*" $cuda_arch "*], [],
        [AC_MSG_ERROR([--with-cuda-archs=$with_cuda_archs: choose among $cuda_known])])
    CUDA_GENCODE="$CUDA_GENCODE -gencode=arch=compute_$cuda_arch,code=sm_$cuda_arch"
done
CUDA_GENCODE="$CUDA_GENCODE -gencode=arch=compute_$cuda_arch,code=compute_$cuda_arch"
AC_MSG_RESULT([$cuda_archs])
AC_SUBST([CUDA_GENCODE])
])
