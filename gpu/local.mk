# The CUDA module. Its runtime is static and opens the driver itself, so it loads on any node.

override CXXFLAGS := $(call without_unsafe_fp,$(CXXFLAGS)) $(STRICT_FP_FLAGS)

GPU_CXXFLAGS = -std=c++17 -pthread $(filter-out %-prototypes,$(WARNINGS))
GPU_MODULE_LDFLAGS = -module -avoid-version -shared -Wl,--version-script=$(srcdir)/gpu/exports.map
GPU_HEADER_FILES = gpu/box_layout.h gpu/device.h gpu/device_memory.h gpu/exact.cuh \
	gpu/key_groups.h gpu/key_spans.cuh gpu/launch.cuh gpu/operations.h gpu/pieces.cuh gpu/shape.h \
	gpu/sources.cuh gpu/staging.h gpu/steps.cuh gpu/tile.cuh gpu/workspace.h
GPU_KERNEL_FILES = gpu/array_exact.cu gpu/array_tree.cu gpu/fetch.cu gpu/fold.cu gpu/join.cu \
	gpu/key_plan.cu gpu/keys.cu gpu/keys_exact.cu gpu/keys_fast.cu gpu/keys_ordered.cu gpu/sort.cu \
	gpu/wide.cu
EXTRA_DIST += gpu/exports.map

if HAVE_CUDA
pkglib_LTLIBRARIES += reproshmem_cuda.la
endif
reproshmem_cuda_la_SOURCES = gpu/box_layout.cpp gpu/device.cpp gpu/device_memory.cpp \
	gpu/module.cpp gpu/staging.cpp gpu/workspace.cpp $(GPU_KERNEL_FILES) $(GPU_HEADER_FILES)
reproshmem_cuda_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
reproshmem_cuda_la_CXXFLAGS = $(GPU_CXXFLAGS) -fvisibility=hidden
reproshmem_cuda_la_LIBTOOLFLAGS = --tag=disable-static
reproshmem_cuda_la_LDFLAGS = $(GPU_MODULE_LDFLAGS)
reproshmem_cuda_la_LIBADD = $(CUDA_LIBS)
$(filter %-module.lo,$(reproshmem_cuda_la_OBJECTS)): build_id.h

# No flag of the user's may change the arithmetic.
UNSAFE_NVCC_FLAGS = %use_fast_math -ftz% --ftz% -fmad% --fmad%
NVCC_COMPILE = $(NVCC) -std=c++17 -O2 $(filter-out $(UNSAFE_NVCC_FLAGS),$(NVCCFLAGS)) \
	$(CUDA_GENCODE) --ftz=false --fmad=false -Xfatbin=-compress-all --threads 4 \
	$(if $(filter -Werror,$(WARNINGS)),--Werror=all-warnings) \
	-forward-unknown-to-host-compiler -ffp-contract=off $(AM_CPPFLAGS)

AM_V_NVCC = $(AM_V_NVCC_$(V))
AM_V_NVCC_ = $(AM_V_NVCC_$(AM_DEFAULT_VERBOSITY))
AM_V_NVCC_0 = @echo "  NVCC    " $@;

# The PTX that went into the object, and what its assembler reports, are kept for the tests to read.
SUFFIXES = .cu
.cu.lo:
	$(AM_V_NVCC)rm -rf $*.tmp && $(MKDIR_P) $*.tmp
	$(AM_V_at)$(LIBTOOL) $(AM_V_lt) --tag=CXX --tag=disable-static --mode=compile \
	    $(NVCC_COMPILE) -fvisibility=hidden --keep --keep-dir $*.tmp -Xptxas -v -c -o $@ $< \
	    2>$*.ptxas; status=$$?; grep -Ev '^ptxas info|bytes spill loads$$' $*.ptxas >&2; exit $$status
	$(AM_V_at)cat $*.tmp/*.ptx >$*.ptx && rm -rf $*.tmp
$(GPU_KERNEL_FILES:.cu=.lo): $(GPU_HEADER_FILES) $(wildcard $(srcdir)/src/arith/*.h) \
	src/memory/gpu_interface.h
CLEANFILES += $(GPU_KERNEL_FILES:.cu=.ptx) $(GPU_KERNEL_FILES:.cu=.ptxas)
