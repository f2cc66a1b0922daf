/* A `longjmp` to a buffer that the code has not set is meant for the caller, so it ends the call. */
#include "base.h"

#include <setjmp.h>

#include "channel.h"
#include "input.h"
#include "run.h"

enum { JUMP_STEPS = 100 }; /* AddressSanitizer makes a system call for each, and clears the stack */

_Noreturn void __real_longjmp(jmp_buf buffer, int value);
_Noreturn void __real__longjmp(jmp_buf buffer, int value);

static bool is_set(const jmp_buf buffer)
{
    for (size_t i = 0; i < COUNT(buffer->__jmpbuf); i++)
        if (buffer->__jmpbuf[i] != 0)
            return true;
    return false;
}

static void leave_unless_set(jmp_buf buffer, int value)
{
    if (run.is_running)
        run.steps += JUMP_STEPS;
    if (!run.is_running || is_set(buffer))
        return;
    if (run.is_in_producer || layout->operation_count > 0)
        end_run(OC_REJECTED);
    run.jump_buffer = buffer;
    run.exit_status = value != 0 ? value : 1;
    leave_target();
}

_Noreturn void __wrap_longjmp(jmp_buf buffer, int value)
{
    leave_unless_set(buffer, value);
    __real_longjmp(buffer, value);
}

_Noreturn void __wrap__longjmp(jmp_buf buffer, int value)
{
    leave_unless_set(buffer, value);
    __real__longjmp(buffer, value);
}

_Noreturn void __wrap___longjmp_chk(jmp_buf buffer, int value)
{
    __wrap_longjmp(buffer, value);
}
