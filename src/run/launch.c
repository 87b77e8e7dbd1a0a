/* Sets up the limits, the sandbox and the environment of a process that holds an allocator. */
#include "run/launch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"

/* Address space for a confined worker's code, libraries and stack. */
enum { SPARE_BYTES = 256 << 20 };

_Static_assert(HEAP_FILE + MOST_PIECES <= LAUNCH_MAX_FILES, "a worker can be given every piece");

typedef struct {
    const plan_t *plan;
    rlim_t address_space;
} limits_t;

/* Runs in the child, between fork and exec. A limit that is lower already stays. */
static bool limit_worker(const void *context)
{
    const limits_t *limits = context;
    const plan_t *plan = limits->plan;

    if (plan_is_steady(plan))
        personality(ADDR_NO_RANDOMIZE); /* so that even a read of stale stack repeats */
    if (plan_is_confined(plan))
        setrlimit(RLIMIT_AS, &(struct rlimit){limits->address_space, limits->address_space});
    setrlimit(RLIMIT_STACK, &(struct rlimit){STACK_BYTES, STACK_BYTES});
    return setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0;
}

pid_t launch_worker(const plan_t *plan, uint64_t heap_span, const shared_file_t *shared,
                    int control, int output, const shared_file_t *heap)
{
    OWN_ARENA;
    const build_t *build = plan->build;
    strings_t variables = {0};
    char *folder = NULL;
    limits_t limits = {plan, heap_span + 2 * shared->size + SPARE_BYTES};
    sandbox_t sandbox;

    if (build->library) { /* named from its own folder, whose path may have a space in it */
        folder = path_folder(build->library);
        strings_addf(&variables, "LD_PRELOAD=./%s", path_name(build->library));
    }
    if (plan->machine->sanitize) {
        strings_add(&variables, "ASAN_OPTIONS=abort_on_error=1:print_legend=0");
        strings_add(&variables, "UBSAN_OPTIONS=abort_on_error=1");
    }

    launch_t launch = {
        .argv = (char *[]){build->worker, NULL},
        .folder = folder,
        .variables = &variables,
        .bare = true, /* none of our variables: MALLOC_CHECK_ would slow libc */
        .files = {-1, output, output, [SHARED_FILE] = shared->files[0], [CONTROL_FILE] = control},
        .file_count = HEAP_FILE,
        .prepare = limit_worker,
        .context = &limits};

    for (size_t i = 0; heap && i < heap->count; i++)
        launch.files[launch.file_count++] = heap->files[i];
    if (!plan_is_confined(plan))
        return process_start(&launch);

    pid_t process = -1;

    if (sandbox_open(&sandbox, ROLE_WORKER)) {
        sandbox_grant_libraries(&sandbox, &build->libraries);
        sandbox_grant(&sandbox, build->worker, false);
        launch.sandbox = &sandbox;
        process = process_start(&launch);
    }
    sandbox_close(&sandbox);
    return process;
}

/* Files are handed over by name, since a program may close every descriptor before an exec. */
bool launch_program(const strings_t *program, const char *library, const shared_file_t *shared,
                    int *ending)
{
    strings_t variables = {0};
    const char *others = getenv("LD_PRELOAD");
    int alias = -1, status = 0;

    if (strpbrk(library, " :")) /* in LD_PRELOAD, these separate */
        alias = open(library, O_RDONLY | O_CLOEXEC);

    char *preload = alias < 0 ? text_copy(library) : name_of_open_file(alias);
    char *shared_name = name_of_open_file(shared->files[0]);

    if (others)
        text_append(&preload, ":%s", others);
    strings_addf(&variables, "LD_PRELOAD=%s", preload);
    strings_addf(&variables, SHARED_VARIABLE "=%s", shared_name);

    bool ran = process_run_attached(program->items, &variables, &status);

    if (alias >= 0)
        close(alias);
    *ending = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return ran;
}
