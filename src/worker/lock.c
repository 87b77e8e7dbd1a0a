/* Adds a seccomp filter to that of src/process/seccomp.c, which explains the instructions. */
#include "lock.h"

#include <errno.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ARCHITECTURE 0xc000003eU
#elif defined(__i386__)
#define ARCHITECTURE 0x40000003U
#else
#define ARCHITECTURE 0xc00000b7U
#endif

enum { LOAD = 0x20, IF_EQUAL = 0x15, RETURN = 0x06, NUMBER_AT = 0, ARCHITECTURE_AT = 4 };
enum { ALLOW = 0x7fff0000, DENY = 0x50000 | EPERM };
enum { SET_MODE_FILTER = 1, MODE_FILTER = 2, KEEP_SPECULATION = 4 };

/* clang-format off */
#define DENY_CALL(number) {IF_EQUAL, 0, 1, number}, {RETURN, 0, 0, DENY}

static const struct {
    uint16_t code;
    uint8_t if_true, if_false;
    uint32_t operand;
} FILTER[] = {
    {LOAD, 0, 0, ARCHITECTURE_AT}, {IF_EQUAL, 1, 0, ARCHITECTURE}, {RETURN, 0, 0, DENY},
    {LOAD, 0, 0, NUMBER_AT},
#ifdef SYS_open
    DENY_CALL(SYS_open),
#endif
    DENY_CALL(SYS_openat), DENY_CALL(SYS_execve), DENY_CALL(SYS_prctl), DENY_CALL(SYS_seccomp),
    {RETURN, 0, 0, ALLOW},
};
/* clang-format on */

bool lock_down(void)
{
    struct {
        unsigned short length;
        const void *code;
    } program = {sizeof FILTER / sizeof FILTER[0], FILTER};

    return syscall(SYS_seccomp, SET_MODE_FILTER, KEEP_SPECULATION, &program) == 0 ||
           prctl(PR_SET_SECCOMP, MODE_FILTER, &program, 0, 0) == 0;
}
