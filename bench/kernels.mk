EXTRA_PROGRAMS += bench/kernels
CLEANFILES += bench/kernels
bench_kernels_SOURCES = bench/kernels.c bench/kernels.h bench/kernels_plain.c bench/measure.h
bench_kernels_LDADD = libreproshmem.la libkernel.la
bench_kernels_LDFLAGS = -no-install

# KERNEL_TABLES selects among folds, arrays, keys and travel.
.PHONY: bench-kernels
bench-kernels: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) bench/kernels
	@bench/kernels $(KERNEL_TABLES)
