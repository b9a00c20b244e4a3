/* The vector loops of sums by key. */
#ifndef KERNEL_KEY_KERNELS_H
#define KERNEL_KEY_KERNELS_H

#define KEY_OPERATIONS(each, arg)

#endif
