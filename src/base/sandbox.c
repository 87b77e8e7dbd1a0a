/* Confines a child process, with no need for root. */
#include "base/base_private.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* ---- System calls ---- */

/*
 * A seccomp filter is a small program that the kernel runs before each system call. Ours is a
 * list of rules, each a few tests and then an answer; the first whose tests all hold decides.
 */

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
    CALL(prctl, 172), CALL(seccomp, 354), /* to add the filter of src/worker/main.c */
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

/* Calls from this one on (Linux 5.1) include more such ways. Programs fall back on older ones. */
enum { FIRST_NEW_CALL = 424 };

typedef struct {
    uint32_t at; /* the word of the call's description to look at */
    uint16_t comparison;
    uint32_t operand;
    bool wanted;
} test_t;

enum { MOST_TESTS = 4 };

/* Each test is a load and a jump, which goes past the answer if the test does not hold. */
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

static int number_of_call(size_t row, uint32_t architecture)
{
    return architecture == I386 ? WORKER_CALLS[row].small : WORKER_CALLS[row].native;
}

/*
 * Adds one rule for all the calls that have no proviso. The kernel compiles the filter for each new
 * process, and a long one would take as long as a pass.
 */
static void allow_plain_calls(program_t *program, uint32_t architecture)
{
    instruction_t *code = program->code;

    code[program->length++] = (instruction_t){LOAD, 0, 0, ARCHITECTURE_AT};

    unsigned short test = program->length++;

    code[program->length++] = (instruction_t){LOAD, 0, 0, NUMBER_AT};
    for (size_t i = 0; i < COUNT(WORKER_CALLS); i++) {
        int number = number_of_call(i, architecture);

        if (number == NONE || WORKER_CALLS[i].proviso != ALWAYS)
            continue;
        code[program->length++] = (instruction_t){IF_EQUAL, 0, 1, (uint32_t)number};
        code[program->length++] = (instruction_t){RETURN, 0, 0, ALLOW};
    }
    _Static_assert(2 * COUNT(WORKER_CALLS) + 1 <= UINT8_MAX, "one jump goes past them all");
    code[test] = (instruction_t){IF_EQUAL, 0, (uint8_t)(program->length - test - 1), architecture};
}

/* Adds the rule for that row of WORKER_CALLS, if it has a proviso. */
static void allow_with_proviso(program_t *program, uint32_t architecture, size_t row)
{
    int number = number_of_call(row, architecture);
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
    if (number != NONE && WORKER_CALLS[row].proviso != ALWAYS)
        add_filter_rule(program, tests, count, ALLOW);
}

/* Adds the rules that make has beyond those of other tools. */
static void restrain_make(program_t *program)
{
    add_filter_rule(program, &(test_t){ARCHITECTURE_AT, IF_EQUAL, NATIVE, false}, 1, DENY);
    add_filter_rule(program, &(test_t){NUMBER_AT, IF_AT_LEAST, FIRST_NEW_CALL, true}, 1, UNKNOWN);
    for (size_t i = 0; i < COUNT(KEPT_FROM_MAKE); i++)
        add_filter_rule(program, &(test_t){NUMBER_AT, IF_EQUAL, (uint32_t)KEPT_FROM_MAKE[i], true},
                        1, DENY);
}

bool seccomp_is_available(void)
{
    return NATIVE && prctl(PR_SET_SECCOMP, MODE_FILTER, NULL, 0, 0) < 0 && errno == EFAULT;
}

/* Filters the calling process, and whatever it starts. Makes only system calls. */
static bool seccomp_enter(role_t role)
{
    instruction_t code[2 * COUNT(WORKER_CALLS) * (2 * MOST_TESTS + 1) + 1];
    program_t program = {0, code};

    _Static_assert(3 * (COUNT(KEPT_FROM_MAKE) + 3) + 1 <= COUNT(code), "make's filter fits too");

    if (role == ROLE_WORKER) {
        /* An argument's load stops the kernel from working out the answer to every call at once. */
        code[program.length++] = (instruction_t){LOAD, 0, 0, ARGUMENTS_AT};
        allow_plain_calls(&program, NATIVE);
        allow_plain_calls(&program, I386);
    }
    for (size_t i = 0; role == ROLE_WORKER && i < COUNT(WORKER_CALLS); i++) {
        allow_with_proviso(&program, NATIVE, i);
        allow_with_proviso(&program, I386, i);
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

/* ---- Files ---- */

/* Landlock: everything in the file system is closed but what a rule opens. */

/* The kernel's interface, from landlock(7). Its header is newer than many machines that have it. */
enum { CREATE_RULESET = 444, ADD_RULE = 445, RESTRICT_SELF = 446 };
enum { ASK_VERSION = 1, PATH_BENEATH = 1 };
enum { RUN = 1 << 0, WRITE = 1 << 1, READ = 1 << 2, LIST = 1 << 3, TRUNCATE = 1 << 14 };
enum { FILE_RIGHTS = RUN | WRITE | READ | TRUNCATE };

typedef struct __attribute__((packed)) {
    uint64_t rights;
    int32_t file;
} rule_t;

/* Patterns below an installation's prefix, such as /usr. */
static const struct {
    const char *pattern;
    uint64_t for_tools, for_workers;
} SYSTEM[] = {
    {"lib*", READ | LIST | RUN, READ},  {"lib*/ld-*", 0, READ | RUN},
    {"etc/ld.so.*", READ | LIST, READ}, {"bin", READ | LIST | RUN, 0},
    {"include", READ | LIST, 0},        {"*-linux-*", READ | LIST | RUN, 0},
};

static strings_t concealed;

static long landlock_version(void)
{
    return syscall(CREATE_RULESET, NULL, 0, ASK_VERSION);
}

bool landlock_is_available(void)
{
    return landlock_version() > 0;
}

/* The first version knew 13 rights, and the next two added one each. */
static uint64_t known_rights(void)
{
    long known = landlock_version();

    return (UINT64_C(1) << (12 + (known < 3 ? known : 3))) - 1;
}

void sandbox_conceal(const char *path)
{
    char *real = path_real(path);

    if (real)
        strings_add(&concealed, real);
}

/* A rule that cannot be added leaves its path closed, which is the safe side. */
static void add_rule(sandbox_t *sandbox, const char *path, uint64_t rights)
{
    char *real = path_real(path);

    if (real)
        strings_add(&sandbox->opened, real);
    if (sandbox->ruleset < 0)
        return;

    rule_t rule = {rights & known_rights(), open(path, O_PATH | O_CLOEXEC)};

    if (!path_is_folder(path))
        rule.rights &= FILE_RIGHTS;
    if (rule.file >= 0) {
        syscall(ADD_RULE, sandbox->ruleset, PATH_BENEATH, &rule, 0);
        close(rule.file);
    }
}

/* Rules can only open. So a folder with something concealed in it is opened entry by entry. */
static void open_system_path(sandbox_t *sandbox, const char *path, uint64_t rights)
{
    char *real = path_real(path);
    strings_t names = {0};
    bool holds_secret = false;
    struct stat status;

    if (!real)
        return;
    for (size_t i = 0; i <= concealed.count; i++) {
        const char *secret = i < concealed.count ? concealed.items[i] : path_home();

        if (text_equal(real, secret))
            return;
        holds_secret |= path_is_within(secret, real);
    }
    if (!holds_secret)
        add_rule(sandbox, real, rights);
    if (!holds_secret || !folder_list(real, &names))
        return;
    for (size_t i = 0; i < names.count; i++) {
        char *entry = path_join(real, names.items[i]);

        if (lstat(entry, &status) == 0 && !S_ISLNK(status.st_mode))
            open_system_path(sandbox, entry, rights);
    }
}

/* Opens what SYSTEM lists below the prefix, as far as the sandbox's role needs it. */
static void open_installation(sandbox_t *sandbox, const char *prefix)
{
    for (size_t i = 0; i < COUNT(SYSTEM); i++) {
        char *pattern = path_join(prefix, SYSTEM[i].pattern);
        uint64_t rights =
            sandbox->role == ROLE_WORKER ? SYSTEM[i].for_workers : SYSTEM[i].for_tools;
        glob_t found;

        if (!rights || glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
            continue;
        for (size_t k = 0; k < found.gl_pathc; k++)
            open_system_path(sandbox, found.gl_pathv[k], rights);
        globfree(&found);
    }
}

void sandbox_grant_program(sandbox_t *sandbox, const char *program)
{
    char *path = path_of_program(program);
    char *real = path ? path_real(path) : NULL;

    if (!real)
        return;

    char *bin = path_folder(real), *prefix = path_folder(bin);

    add_rule(sandbox, real, READ | RUN);
    if (text_equal(path_name(bin), "bin") && !text_equal(prefix, "/usr"))
        open_installation(sandbox, prefix);
}

void sandbox_grant_libraries(sandbox_t *sandbox, const strings_t *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        open_system_path(sandbox, paths->items[i], READ | RUN);
        open_system_path(sandbox, path_folder(paths->items[i]), READ);
    }
}

static bool create_ruleset(sandbox_t *sandbox)
{
    uint64_t handled = known_rights();
    int ruleset = (int)syscall(CREATE_RULESET, &handled, sizeof handled, 0);

    if (ruleset < 0)
        return fail_errno("cannot set up Landlock");

    /* Above the descriptors that a child is given, which are set up before it enters. */
    sandbox->ruleset = fcntl(ruleset, F_DUPFD_CLOEXEC, LAUNCH_MAX_FILES);
    if (sandbox->ruleset < 0)
        fail_errno("cannot set up Landlock");
    close(ruleset);
    return sandbox->ruleset >= 0;
}

bool sandbox_open(sandbox_t *sandbox, role_t role)
{
    *sandbox = (sandbox_t){.role = role, .ruleset = -1};
    if (landlock_is_available() && !create_ruleset(sandbox))
        return false;
    open_installation(sandbox, "/");
    open_installation(sandbox, "/usr");
    open_installation(sandbox, "/usr/local");
    add_rule(sandbox, "/dev/null", READ | WRITE | TRUNCATE);
    return true;
}

void sandbox_close(sandbox_t *sandbox)
{
    if (sandbox->ruleset >= 0)
        close(sandbox->ruleset);
}

void sandbox_grant(sandbox_t *sandbox, const char *path, bool writable)
{
    add_rule(sandbox, path, writable ? UINT64_MAX : READ | LIST | RUN);
}

bool sandbox_permits(const sandbox_t *sandbox, const char *real)
{
    for (size_t i = 0; i < sandbox->opened.count; i++)
        if (path_is_within(real, sandbox->opened.items[i]))
            return true;
    return false;
}

bool fail_naming_sandbox(void)
{
    if (!landlock_is_available())
        return false;
    return fail(
        "%s\nLandlock may be the cause. It closes tools and libraries in unusual places, and "
        "all of a Windows drive under WSL, where XDG_CACHE_HOME and TMPDIR must not be. "
        "--confine off does without it",
        text_trim(text_copy(fail_message())));
}

/* Gives up root's powers, if it has any. With no new privileges, exec does not bring them back. */
static bool drop_capabilities(void)
{
    enum { VERSION_3 = 0x20080522 }; /* from capset(2), with two words for each of three sets */
    uint32_t header[] = {VERSION_3, 0}, none[6] = {0};

    return syscall(SYS_capset, header, none) == 0;
}

bool sandbox_enter(const sandbox_t *sandbox)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return false;
    if (sandbox->role == ROLE_MAKE && !drop_capabilities())
        return false;
    if (sandbox->ruleset >= 0 && syscall(RESTRICT_SELF, sandbox->ruleset, 0) != 0)
        return false;
    if (!seccomp_is_available())
        return true;
    return seccomp_enter(sandbox->role);
}
