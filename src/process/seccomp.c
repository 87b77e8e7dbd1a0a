/*
 * A seccomp filter is a small program that the kernel runs before each system call. Ours is a
 * list of rules, each a few tests and then an answer; the first whose tests all hold decides.
 */
#include "process/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"

/* The kernel's interface, from seccomp(2). musl comes without its headers. */
enum { LOAD = 0x20, IF_EQUAL = 0x15, IF_AT_LEAST = 0x35, IF_ANY_BIT = 0x45, RETURN = 0x06 };
enum { NUMBER_AT = 0, ARCHITECTURE_AT = 4, ARGUMENTS_AT = 16 };
enum { ALLOW = 0x7fff0000, DENY = 0x50000 | EPERM, UNKNOWN = 0x50000 | ENOSYS };
enum { MODE_FILTER = 2, SET_MODE_FILTER = 1, KEEP_SPECULATION = 4 };

#define I386 0x40000003U
#if defined(__x86_64__)
#define NATIVE 0xc000003eU
#elif defined(__aarch64__)
#define NATIVE 0xc00000b7U
#else
#define NATIVE 0U
#define SYS_newfstatat 0
#endif

typedef struct {
    uint16_t code;
    uint8_t if_true, if_false; /* instructions to skip */
    uint32_t operand;
} instruction_t;

typedef struct {
    unsigned short length;
    instruction_t *code;
} program_t;

typedef enum {
    ALWAYS,
    READING_ONLY, /* `argument` is open's flags */
    ADVICE_ONLY,  /* `argument` is the advice that madvise may be given */
    ITSELF_ONLY   /* the first argument is a process, and `argument` a signal */
} proviso_t;

enum { NONE = -1 };

/* What a worker may do: load itself, talk to the judge, keep a heap, tell the time, and die. */
static const struct {
    int native, small; /* the call's number here, and in a 32-bit x86 process */
    proviso_t proviso;
    unsigned argument;
} WORKER_CALLS[] = {
#define CALL(name, small_number)                                                                   \
    {                                                                                              \
        .native = SYS_##name, .small = (small_number)                                              \
    }
#define SMALL_ONLY(number)                                                                         \
    {                                                                                              \
        .native = NONE, .small = (number)                                                          \
    }
    /* clang-format off */
    CALL(read, 3), CALL(write, 4), CALL(writev, 146), CALL(pread64, 180), CALL(close, 6),
    CALL(mmap, 192), CALL(mprotect, 125), CALL(munmap, 91), CALL(brk, 45), CALL(mincore, 218),
    CALL(execve, 11), CALL(uname, 122), CALL(fstat, 197), CALL(newfstatat, 300),
    CALL(set_tid_address, 258), CALL(set_robust_list, 311), CALL(futex, 240),
    CALL(rt_sigaction, 174), CALL(rt_sigprocmask, 175), CALL(rt_sigreturn, 173),
    CALL(sigaltstack, 186), CALL(getpid, 20), CALL(gettid, 224), CALL(exit_group, 252),
    CALL(clock_gettime, 265), CALL(gettimeofday, 78), CALL(nanosleep, 162),
    CALL(clock_nanosleep, 267),
    CALL(prctl, 172), CALL(seccomp, 354), /* to add the filter of src/worker/lock.c */
    SMALL_ONLY(243), /* set_thread_area */
    SMALL_ONLY(383), /* statx */
    SMALL_ONLY(403), /* clock_gettime64 */
    SMALL_ONLY(407), /* clock_nanosleep_time64 */
    /* clang-format on */
    {SYS_openat, 295, READING_ONLY, 2},
    {SYS_madvise, 219, ADVICE_ONLY, MADV_DONTNEED},
    {SYS_madvise, 219, ADVICE_ONLY, MADV_REMOVE},
    {SYS_tgkill, 270, ITSELF_ONLY, 2},
    {SYS_tkill, 238, ITSELF_ONLY, 1},
#ifdef __x86_64__
    CALL(arch_prctl, NONE),
    CALL(pause, 29),
    {SYS_open, 5, READING_ONLY, 1},
#endif
};

/*
 * What make may not do, since Landlock would let it: signal another process, leave the process
 * group that is killed at the end, or change a file without opening it.
 */
static const int KEPT_FROM_MAKE[] = {
    /* clang-format off */
    SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo,
    SYS_setsid, SYS_setpgid,
    SYS_truncate, SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat, SYS_utimensat,
    SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr,
#ifdef __x86_64__
    SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat,
#endif
    /* clang-format on */
};

/* Calls from this one on, in Linux 5.1, include more such ways. Programs fall back on older ones.
 */
enum { FIRST_NEW_CALL = 424 };

typedef struct {
    uint32_t at; /* the word of the call's description to look at */
    uint16_t comparison;
    uint32_t operand;
    bool wanted;
} test_t;

enum { MOST_TESTS = 4 };

static void add_filter_rule(program_t *program, const test_t *tests, size_t count, uint32_t answer)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t to_next_rule = (uint8_t)(2 * (count - i) - 1);

        program->code[program->length++] = (instruction_t){LOAD, 0, 0, tests[i].at};
        program->code[program->length++] =
            (instruction_t){tests[i].comparison, tests[i].wanted ? 0 : to_next_rule,
                            tests[i].wanted ? to_next_rule : 0, tests[i].operand};
    }
    program->code[program->length++] = (instruction_t){RETURN, 0, 0, answer};
}

static void allow_call(program_t *program, uint32_t architecture, int number, size_t row)
{
    uint32_t argument = ARGUMENTS_AT + 8 * WORKER_CALLS[row].argument;
    test_t tests[MOST_TESTS] = {{ARCHITECTURE_AT, IF_EQUAL, architecture, true},
                                {NUMBER_AT, IF_EQUAL, (uint32_t)number, true}};
    size_t count = 2;

    if (WORKER_CALLS[row].proviso == READING_ONLY)
        tests[count++] =
            (test_t){argument, IF_ANY_BIT, O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, false};
    if (WORKER_CALLS[row].proviso == ADVICE_ONLY)
        tests[count++] = (test_t){ARGUMENTS_AT + 8 * 2, IF_EQUAL, WORKER_CALLS[row].argument, true};
    if (WORKER_CALLS[row].proviso == ITSELF_ONLY) {
        tests[count++] = (test_t){ARGUMENTS_AT, IF_EQUAL, (uint32_t)getpid(), true};
        /* To the judge, most other signals mean that the machine ended the worker. */
        tests[count++] = (test_t){argument, IF_EQUAL, SIGABRT, true};
    }
    if (number != NONE)
        add_filter_rule(program, tests, count, ALLOW);
}

/* Adds the rules that make has beyond those of other tools. */
static void restrain_make(program_t *program)
{
    add_filter_rule(program, &(test_t){ARCHITECTURE_AT, IF_EQUAL, NATIVE, false}, 1, DENY);
    add_filter_rule(program, &(test_t){NUMBER_AT, IF_AT_LEAST, FIRST_NEW_CALL, true}, 1, UNKNOWN);
    for (size_t i = 0; i < COUNT(KEPT_FROM_MAKE); i++)
        add_filter_rule(program, &(test_t){NUMBER_AT, IF_EQUAL, (uint32_t)KEPT_FROM_MAKE[i], true}, 1,
                 DENY);
}

bool seccomp_is_available(void)
{
    return NATIVE && prctl(PR_SET_SECCOMP, MODE_FILTER, NULL, 0, 0) < 0 && errno == EFAULT;
}

bool seccomp_enter(role_t role)
{
    instruction_t code[2 * COUNT(WORKER_CALLS) * (2 * MOST_TESTS + 1) + 1];
    program_t program = {0, code};

    for (size_t i = 0; role == ROLE_WORKER && i < COUNT(WORKER_CALLS); i++) {
        allow_call(&program, NATIVE, WORKER_CALLS[i].native, i);
        allow_call(&program, I386, WORKER_CALLS[i].small, i);
    }
    if (role == ROLE_MAKE)
        restrain_make(&program);
    if (role != ROLE_WORKER)
        add_filter_rule(&program, &(test_t){NUMBER_AT, IF_EQUAL, SYS_socket, true}, 1, DENY);
    add_filter_rule(&program, NULL, 0, role == ROLE_WORKER ? DENY : ALLOW);

    /* Older kernels slow a filtered process down unless they are asked not to. */
    return syscall(SYS_seccomp, SET_MODE_FILTER, KEEP_SPECULATION, &program) == 0 ||
           prctl(PR_SET_SECCOMP, MODE_FILTER, &program, 0, 0) == 0;
}
