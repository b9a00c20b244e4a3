/* Floating-point controls that a caller may have set. */
#ifndef TESTS_CONTROLS_H
#define TESTS_CONTROLS_H

enum control {
    ROUND_UP = 1,
    ROUND_DOWN = 2, /* with ROUND_UP, towards zero */
    FLUSH_TO_ZERO = 4,
    TRAPS = 8,
    SHORT_X87 = 16, /* long double arithmetic keeps 24 bits */
    CONTROL_COMBINATIONS = 32
};

/* No floating-point work of the test's own may lie between these two. The second expects the
 * controls as the first left them, and restores the defaults. With 0, they change nothing. */
void set_controls(unsigned controls);
void expect_controls_kept(void);

#endif
