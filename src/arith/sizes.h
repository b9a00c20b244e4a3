#include "arith/wide.h" /* and with it arith/elements.h */
