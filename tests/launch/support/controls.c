#include "controls.h"

#include <fenv.h>
#include <fpu_control.h>

#include "common/controls.h"
#include "testing.h"

#ifdef __x86_64__
#include <xmmintrin.h>

enum { MXCSR_FTZ_AND_DAZ = 0x8040 };

static void set_machine_controls(unsigned controls)
{
    if (controls & FLUSH_TO_ZERO)
        _mm_setcsr(_mm_getcsr() | MXCSR_FTZ_AND_DAZ);
    if (controls & SHORT_X87) {
        fpu_control_t x87;
        _FPU_GETCW(x87);
        x87 &= (fpu_control_t)~_FPU_EXTENDED;
        _FPU_SETCW(x87);
    }
}
#else
enum { FPCR_FZ = 1 << 24 };

static void set_machine_controls(unsigned controls)
{
    fpu_control_t fpcr = (fpu_control_t)read_controls();
    if (controls & FLUSH_TO_ZERO)
        _FPU_SETCW(fpcr | FPCR_FZ);
}
#endif

static _Thread_local uint64_t controls_set;

void set_controls(unsigned controls)
{
    static const int directions[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    fesetround(directions[controls & (ROUND_UP | ROUND_DOWN)]);
    set_machine_controls(controls);
    if (controls & TRAPS) {
        feclearexcept(FE_ALL_EXCEPT);
        feenableexcept(FE_ALL_EXCEPT);
    }
    controls_set = read_controls();
}

void expect_controls_kept(void)
{
    uint64_t found = read_controls();
    /* An exception left pending on the x87 would trap at the caller's next operation. */
    volatile long double probe = 1;
    probe = probe + probe;
    set_default_controls();
    EXPECT(found == controls_set);
}
