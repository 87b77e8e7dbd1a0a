/* Landlock: everything in the file system is closed but what a rule opens. */
#include "process/sandbox.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/paths.h"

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

static long version(void)
{
    return syscall(CREATE_RULESET, NULL, 0, ASK_VERSION);
}

bool landlock_is_available(void)
{
    return version() > 0;
}

/* The first version knew 13 rights, and the next two added one each. */
static uint64_t known_rights(void)
{
    long known = version();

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

    for (size_t i = 0; real && i <= concealed.count; i++) {
        const char *secret = i < concealed.count ? concealed.items[i] : path_home();

        if (text_equal(real, secret))
            return;
        holds_secret |= path_is_within(secret, real);
    }
    if (real && !holds_secret)
        add_rule(sandbox, real, rights);
    if (!holds_secret || !folder_list(real, &names))
        return;
    for (size_t i = 0; i < names.count; i++) {
        char *entry = path_join(real, names.items[i]);

        if (lstat(entry, &status) == 0 && !S_ISLNK(status.st_mode))
            open_system_path(sandbox, entry, rights);
    }
}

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
        char *folder = path_folder(paths->items[i]);

        open_system_path(sandbox, paths->items[i], READ | RUN);
        open_system_path(sandbox, folder, READ);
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
    char *cause = text_copy(fail_message());

    if (!landlock_is_available())
        return false;
    return fail(
        "%s\nLandlock may be the cause. It closes tools and libraries in unusual places, and "
        "all of a Windows drive under WSL, where XDG_CACHE_HOME and TMPDIR must not be. "
        "--confine off does without it",
        text_trim(cause));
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
