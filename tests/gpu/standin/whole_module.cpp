/* The whole of the real module, as the host's compiler sees it through the stand-in's headers. */
#include "device.cpp"
#include "module.cpp"
#include "staging.cpp"
#include "workspace.cpp"

#include "array_exact.cu"
#include "array_tree.cu"
#include "fold.cu"
#include "key_sums.cu"
#include "keys.cu"
#include "keys_fast.cu"
#include "sort.cu"
