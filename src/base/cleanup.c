/* A list of things to kill or remove, which is worked off at exit or on a fatal signal. */
#include "base/cleanup.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/paths.h"

typedef struct chore {
    struct chore *next;
    pid_t group; /* or 0, for a path */
    char path[];
} chore_t;

static chore_t *chores; /* newest first, so a process dies before its folder goes */
static pthread_mutex_t chores_lock = PTHREAD_MUTEX_INITIALIZER;
static sigset_t fatal_signals;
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
    chore_t *chore =
        must_have(calloc(1, sizeof *chore + strlen(path) + 1)); /* it outlives any arena */

    chore->group = group;
    memcpy(chore->path, path, strlen(path));
    pthread_mutex_lock(&chores_lock);
    if (!registered)
        registered = atexit(do_all_chores) == 0;
    chore->next = chores;
    chores = chore;
    pthread_mutex_unlock(&chores_lock);
}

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

void cleanup_defer_to(pid_t process)
{
    deferred_to = process;
}

void cleanup_add_path(const char *path)
{
    add_chore(0, path);
}

void cleanup_remove_path(const char *path)
{
    finish_chore(0, path);
}

void cleanup_add_group(pid_t group)
{
    assert(group > 1); /* kill() takes 0 for our own group, and -1 for every process */
    add_chore(group, "");
}

void cleanup_kill_group(pid_t group)
{
    finish_chore(group, "");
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
