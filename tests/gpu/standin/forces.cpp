/* The example, as the host's compiler sees it through the stand-in's headers. */
#include "forces.cu"
