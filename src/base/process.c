/* Other programs, which never outlive the driver. */
#include "base/base_private.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* ---- Cleaning up ---- */

/* A list of things to kill or remove, which is worked off at exit or on a fatal signal. */
typedef struct chore {
    struct chore *next;
    pid_t group; /* or 0, for a path */
    char path[];
} chore_t;

static chore_t *chores; /* newest first, so a process dies before its folder goes */
static pthread_mutex_t chores_lock = PTHREAD_MUTEX_INITIALIZER;
static sigset_t fatal_signals;

/* While this is not 0, those signals are that process's affair, and the driver lives on. */
static _Atomic pid_t deferred_to;

/* Kills the group or removes the path, and takes the chore off the list. */
static void do_chore(chore_t **link)
{
    chore_t *chore = *link;

    if (chore->group)
        kill(-chore->group, SIGKILL);
    else
        folder_remove(chore->path);
    *link = chore->next;
    free(chore);
}

/* Keeps the lock, so that no other thread starts anything new or reports a killed child. */
static void do_all_chores(void)
{
    pthread_mutex_lock(&chores_lock);
    while (chores)
        do_chore(&chores);
}

static void add_chore(pid_t group, const char *path)
{
    static bool registered;
    chore_t *chore = must_have(calloc(1, sizeof *chore + strlen(path) + 1)); /* in no arena */

    assert(group > 1 || (group == 0 && *path)); /* kill() takes -1 for every process */
    chore->group = group;
    memcpy(chore->path, path, strlen(path) + 1);
    pthread_mutex_lock(&chores_lock);
    if (!registered)
        registered = atexit(do_all_chores) == 0;
    chore->next = chores;
    chores = chore;
    pthread_mutex_unlock(&chores_lock);
}

/* Does that chore now, if it is on the list. */
static void finish_chore(pid_t group, const char *path)
{
    pthread_mutex_lock(&chores_lock);
    for (chore_t **link = &chores; *link; link = &(*link)->next) {
        if ((*link)->group == group && text_equal((*link)->path, path)) {
            do_chore(link);
            break;
        }
    }
    pthread_mutex_unlock(&chores_lock);
}

/* The one thread that takes fatal signals, so that cleaning up need not be safe in a handler. */
static void *await_signal(void *unused)
{
    siginfo_t signal;

    for (;;) {
        if (sigwaitinfo(&fatal_signals, &signal) < 0)
            continue;

        pid_t process = deferred_to;

        if (!process)
            break;
        if (signal.si_code == SI_USER) /* one from the terminal has reached it already */
            kill(process, signal.si_signo);
    }
    do_all_chores();
    dprintf(STDERR_FILENO, "\nmdriver: interrupted\n");
    pthread_sigmask(SIG_UNBLOCK, &fatal_signals, NULL);
    raise(signal.si_signo);
    return unused;
}

void cleanup_on_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    pthread_t thread;
    struct sigaction action;

    signal(SIGPIPE, SIG_IGN); /* these two become errors from write, which we report */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if it were left ignored, children would have no exit status */
    sigemptyset(&fatal_signals);
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&fatal_signals, numbers[i]); /* so nohup still works */
    pthread_sigmask(SIG_BLOCK, &fatal_signals, NULL);
    if (pthread_create(&thread, NULL, await_signal, NULL) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &fatal_signals, NULL);
}

void cleanup_add_path(const char *path)
{
    add_chore(0, path);
}

void cleanup_remove_path(const char *path)
{
    finish_chore(0, path);
}

char *cleanup_new_folder(const char *parent)
{
    if (!parent)
        parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = "/tmp";

    char *path = text_format("%s/mdriver.XXXXXX", parent);

    if (!mkdtemp(path)) {
        fail_errno("cannot make a scratch folder in %s", parent);
        return NULL;
    }

    char *absolute = must_have(path_real(path));

    cleanup_add_path(absolute);
    return absolute;
}

/* ---- Starting and stopping ---- */

enum { OUTPUT_LIMIT = 4 << 20, PATIENCE_SECONDS = 120, LAST_INHERITED_FILE = 255 };

/* A script exits with this plus the signal that ended its last command. */
enum { SHELL_SIGNAL_BASE = 128 };

uint64_t process_limit(uint8_t resource)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    return limit.rlim_cur;
}

bool fail_naming_limit(int cause)
{
    static const struct {
        int cause;
        uint8_t resource;
        const char *subject, *flag;
        short_text_t (*show)(uint64_t);
    } limits[] = {
        {ENOMEM, RLIMIT_AS, "A process's address space", "-v", text_size},
        {EFBIG, RLIMIT_FSIZE, "A file, even one in memory,", "-f", text_size},
        {EAGAIN, RLIMIT_NPROC, "The number of processes", "-u", text_count},
    };

    for (size_t i = 0; i < COUNT(limits); i++) {
        uint64_t limit = process_limit(limits[i].resource);

        if (limits[i].cause == cause && limit != UINT64_MAX)
            fail("%s. %s is limited to %s here (ulimit %s)", fail_message(), limits[i].subject,
                 limits[i].show(limit).text, limits[i].flag);
    }
    return false;
}

/* The launch's own variables, and then those of the driver's that they do not replace. */
static strings_t environment_for(const launch_t *launch)
{
    strings_t list = {0};

    if (launch->variables)
        strings_add_all(&list, launch->variables);

    size_t own = list.count;

    if (launch->bare)
        return list;
    for (char **variable = environ; *variable; variable++) {
        size_t name_length = strcspn(*variable, "=") + 1;
        bool replaced = false;

        for (size_t i = 0; i < own; i++)
            if (strncmp(list.items[i], *variable, name_length) == 0)
                replaced = true;
        if (!replaced)
            strings_add(&list, *variable);
    }
    return list;
}

/* Undoes cleanup_on_signals, whose settings a new program would inherit. */
static void restore_signals(void)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
}

/* Makes the launch's files descriptors 0, 1, ..., and has exec close the rest. */
static bool arrange_files(const launch_t *launch)
{
    int spare[LAUNCH_MAX_FILES], count = (int)launch->file_count;

    /* Move them all out of the way first, since one may sit where another belongs. */
    for (int i = 0; i < count; i++) {
        int file = launch->files[i];

        if (file < 0)
            file = open("/dev/null", O_RDWR | O_CLOEXEC);
        spare[i] = fcntl(file, F_DUPFD_CLOEXEC, LAUNCH_MAX_FILES);
    }
    if (launch->prepare && !launch->prepare(launch->context))
        return false;
    for (int i = 0; i < count; i++)
        if (dup2(spare[i], i) < 0)
            return false;
    for (int i = count; i <= LAST_INHERITED_FILE; i++)
        fcntl(i, F_SETFD, FD_CLOEXEC);
    return true;
}

/* All that happens between fork and exec. On failure, errno has the cause. */
static bool set_up_child(const launch_t *launch)
{
    if (!launch->attached && setpgid(0, 0) != 0)
        return false;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
        return false;
    if (launch->folder && chdir(launch->folder) != 0)
        return false;
    if (!launch->attached && !arrange_files(launch))
        return false;
    if (launch->sandbox)
        return sandbox_enter(launch->sandbox);
    return true;
}

/* Runs the program, or else writes errno to `report`. */
static _Noreturn void become_child(const launch_t *launch, char *const *environment, int report)
{
    report = fcntl(report, F_DUPFD_CLOEXEC, LAUNCH_MAX_FILES);
    restore_signals();
    if (set_up_child(launch))
        execvpe(launch->argv[0], launch->argv, environment);

    int cause = errno;

    _exit(write(report, &cause, sizeof cause) < 0);
}

pid_t process_start(const launch_t *launch)
{
    OWN_ARENA;
    strings_t environment = environment_for(launch);
    char *nothing[] = {NULL}, **variables = environment.count ? environment.items : nothing;
    int report[2], cause; /* the child sends errno if exec fails, and nothing if it works */

    assert(launch->file_count <= LAUNCH_MAX_FILES);
    if (pipe2(report, O_CLOEXEC) != 0) {
        fail_errno("cannot run %s", launch->argv[0]);
        return -1;
    }

    /* A fork would copy the page tables of every trace, for each of some hundred workers. */
    pid_t child = vfork(); /* NOLINT: the child makes only system calls */

    if (child == 0)
        become_child(launch, variables, report[1]); /* NOLINT: likewise */
    cause = errno;
    close(report[1]);
    if (child > 0 && read(report[0], &cause, sizeof cause) > 0) {
        waitpid(child, NULL, 0);
        child = -1;
    }
    close(report[0]);
    errno = cause;
    if (child < 0) {
        fail_errno("cannot run %s", launch->argv[0]);
        fail_naming_limit(cause);
        if (launch->sandbox && cause == EACCES)
            fail_naming_sandbox();
    } else if (!launch->attached) {
        add_chore(child, "");
    }
    return child;
}

int process_stop(pid_t process)
{
    int status = 0;

    assert(process > 0); /* or waitpid would take any child */
    finish_chore(process, "");
    waitpid(process, &status, 0);
    return status;
}

double monotonic_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The time that a program has left. */
typedef struct {
    double seconds;
    double looked; /* when it was last counted */
} patience_t;

/* Counts the time since the last look, but not much of any for which the driver was suspended. */
static bool has_time_left(patience_t *patience)
{
    enum { LONGEST_GAP = 2 };
    double now = monotonic_seconds();

    patience->seconds -= fmin(now - patience->looked, LONGEST_GAP);
    patience->looked = now;
    return patience->seconds > 0;
}

/* Copies a program's output to `sink`. Returns whether it ended in time. */
static bool collect(int file, FILE *sink, patience_t *patience)
{
    struct pollfd event = {.fd = file, .events = POLLIN};
    char chunk[BUFSIZ];

    while (has_time_left(patience)) {
        if (poll(&event, 1, 1000) <= 0)
            continue;

        ssize_t length = read(file, chunk, sizeof chunk);

        if (length <= 0)
            return true;
        for (ssize_t i = 0; i < length; i++)
            if (chunk[i] == '\0')
                chunk[i] = '?'; /* or it would hide all that follows */
        if (ftell(sink) < OUTPUT_LIMIT)
            fwrite(chunk, 1, (size_t)length, sink);
    }
    return false;
}

/* Returns whether it ended in time. Its output has ended, so that is nearly always at once. */
static bool await_end(pid_t child, siginfo_t *ending, patience_t *patience)
{
    enum { PAUSE_MICROSECONDS = 100 };

    while (waitid(P_PID, (id_t)child, ending, WEXITED | WNOWAIT | WNOHANG) == 0 &&
           !ending->si_pid) {
        if (!has_time_left(patience))
            return false;
        usleep(PAUSE_MICROSECONDS);
    }
    return true;
}

/* Reads what the child writes to `file` until it ends or its time is up, and then stops it. */
static outcome_t see_through(pid_t child, int file, unsigned seconds)
{
    outcome_t outcome = {0};
    FILE *sink = text_stream(&outcome.output);
    patience_t patience = {seconds, monotonic_seconds()};
    siginfo_t ending = {0};

    outcome.timed_out = !collect(file, sink, &patience) || !await_end(child, &ending, &patience);
    if (outcome.timed_out)
        fprintf(sink, "stopped after %u seconds\n", seconds);
    fclose(sink);
    if (ending.si_code == CLD_KILLED || ending.si_code == CLD_DUMPED)
        outcome.signal = ending.si_status;
    if (ending.si_code == CLD_EXITED && ending.si_status > SHELL_SIGNAL_BASE)
        outcome.signal = ending.si_status - SHELL_SIGNAL_BASE;
    outcome.succeeded = process_stop(child) == 0;
    return outcome;
}

bool process_run(const launch_t *launch, outcome_t *outcome)
{
    launch_t piped = *launch;
    int ends[2];

    *outcome = (outcome_t){0};
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno("cannot run %s", launch->argv[0]);
    piped.files[0] = -1;
    piped.files[1] = piped.files[2] = ends[1];
    piped.file_count = 3;

    pid_t child = process_start(&piped);

    close(ends[1]);
    if (child > 0)
        *outcome =
            see_through(child, ends[0], launch->seconds ? launch->seconds : PATIENCE_SECONDS);
    close(ends[0]);
    return child > 0;
}

bool process_run_attached(char *const *argv, const strings_t *variables, int *status)
{
    pid_t child =
        process_start(&(launch_t){.argv = argv, .variables = variables, .attached = true});

    if (child < 0)
        return false;
    deferred_to = child;
    waitpid(child, status, 0);
    deferred_to = 0;
    return true;
}

bool process_become(char *const *argv)
{
    fflush(NULL);
    restore_signals();
    execvp(argv[0], argv);
    return fail_errno("cannot run %s", argv[0]);
}
