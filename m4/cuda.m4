# The CUDA Toolkit, for the GPU module.
AC_DEFUN([REPROSHMEM_CUDA], [
have_cuda=no
])
