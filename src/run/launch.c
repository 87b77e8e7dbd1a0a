/* What it takes to start a process that holds an allocator. */
#include "run/run_private.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- Jobs ---- */

static const char *const PROBE_NAMES[PROBE_COUNT] = {
    [PROBE_FREE_NULL] = "free(NULL)",
    [PROBE_MALLOC_ZERO] = "malloc(0)",
    [PROBE_REALLOC_NULL] = "realloc(NULL, n)",
    [PROBE_REALLOC_ZERO] = "realloc(p, 0)",
    [PROBE_FAILED_REALLOC] = "a failed realloc keeps its block",
    [PROBE_HUGE_SIZES] = "sizes near SIZE_MAX",
    [PROBE_CALLOC_ZEROES] = "calloc zeroes",
    [PROBE_CALLOC_OVERFLOW] = "calloc overflow",
    [PROBE_RECOVERY] = "recovery after the heap runs out",
    [PROBE_GIANT] = "a size beyond 32 bits",
    [PROBE_ERRNO] = "a failed malloc sets errno",
};

job_t job_of_trace(const trace_t *trace, uint64_t heap_limit)
{
    return (job_t){JOB_TRACE, trace->name, trace->op_count, heap_limit, .trace = trace};
}

job_t job_of_probe(probe_t probe, uint64_t heap_limit)
{
    assert(probe < PROBE_COUNT);
    if (probe == PROBE_GIANT && sizeof(void *) == 8)
        heap_limit = UINT64_C(64) << 30;
    return (job_t){JOB_PROBE, PROBE_NAMES[probe], 1, heap_limit, .probe = probe};
}

job_t job_of_workload(const workload_t *workload, uint64_t heap_limit)
{
    return (job_t){JOB_WORKLOAD, workload->name, workload->step_count, heap_limit,
                   .workload = workload};
}

job_t job_of_crew(const crew_t *crew, uint64_t heap_limit)
{
    return (job_t){JOB_THREADS, crew->name, crew->trace.op_count, heap_limit, .crew = crew};
}

const trace_t *job_ops(const job_t *job)
{
    if (job->kind == JOB_THREADS)
        return &job->crew->trace;
    return job->kind == JOB_TRACE ? job->trace : NULL;
}

uint64_t job_peak_bytes(const job_t *job)
{
    if (job_ops(job))
        return job_ops(job)->peak_payload;
    if (job->kind == JOB_WORKLOAD)
        return job->workload->peak_live_bytes;
    return 0;
}

bool job_is_giant(const job_t *job)
{
    return job_peak_bytes(job) > MEM_SPARSE_LIMIT;
}

/* ---- Shared files ---- */

/* Each piece is a memfd whose size is sealed, so nobody can cut it from under the driver. */

/* Makes the next piece, and maps it in its place. On failure, errno has the cause. */
static bool add_piece(shared_file_t *shared)
{
    size_t offset = shared->count * shared->piece_size;
    size_t size = (size_t)smaller_of(shared->piece_size, shared->size - offset);
    int file = memfd_create("mdriver", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (file < 0)
        return false;
    shared->files[shared->count++] = file;
    if (ftruncate(file, (off_t)size) != 0)
        return false;
    if (fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
        return false;
    return mmap(shared->bytes + offset, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                0) != MAP_FAILED;
}

/* Reserves the address space, and fills it with pieces. On failure, errno has the cause. */
static bool map_pieces(shared_file_t *shared)
{
    char *bytes =
        mmap(NULL, shared->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (bytes == MAP_FAILED)
        return false;
    shared->bytes = bytes;
    while (shared->count * shared->piece_size < shared->size)
        if (!add_piece(shared))
            return false;
    return true;
}

/* Opens it in pieces of this size, or fails with what the machine lacks. */
static bool open_pieces(shared_file_t *shared, size_t size, size_t piece_size)
{
    *shared = (shared_file_t){.size = size, .piece_size = piece_size};
    if (map_pieces(shared))
        return true;

    int cause = errno;

    fail_errno("cannot share %s with another process", text_size(size).text);
    shared_file_close(shared);
    if (cause == ENOSYS)
        return fail("this system has no memfd_create, which the lab needs. On Windows, use WSL 2 "
                    "and not WSL 1");
    return fail_naming_limit(cause);
}

bool shared_file_open(shared_file_t *shared, size_t size)
{
    return open_pieces(shared, size, size);
}

bool shared_file_open_in_pieces(shared_file_t *shared, size_t size)
{
    uint64_t largest = process_limit(RLIMIT_FSIZE) / PART_ALIGNMENT * PART_ALIGNMENT;

    if (largest >= size || largest * MOST_PIECES < size) /* the second fails, and names the limit */
        return shared_file_open(shared, size);
    return open_pieces(shared, size, (size_t)largest);
}

void shared_file_unmap(shared_file_t *shared)
{
    if (shared->bytes)
        munmap(shared->bytes, shared->size);
    shared->bytes = NULL;
}

void shared_file_close(shared_file_t *shared)
{
    shared_file_unmap(shared);
    while (shared->count > 0)
        close(shared->files[--shared->count]);
}

stretch_t shared_file_next_touched(const shared_file_t *shared, uint64_t offset)
{
    for (size_t i = (size_t)(offset / shared->piece_size); i < shared->count; i++) {
        uint64_t base = (uint64_t)i * shared->piece_size;
        off_t start = lseek(shared->files[i], (off_t)(larger_of(offset, base) - base), SEEK_DATA);

        if (start < 0)
            continue;

        off_t hole = lseek(shared->files[i], start, SEEK_HOLE);
        uint64_t end = base + (hole > start ? (uint64_t)hole : shared->piece_size);

        return (stretch_t){base + (uint64_t)start, smaller_of(end, shared->size)};
    }
    return (stretch_t){shared->size, shared->size};
}

bool shared_file_copy(shared_file_t *to, const shared_file_t *from, stretch_t stretch)
{
    assert(to->bytes && to->size == from->size);
    while (stretch.start < stretch.end) {
        stretch_t touched = shared_file_next_touched(from, stretch.start);
        uint64_t start = touched.start, end = smaller_of(touched.end, stretch.end);

        if (start >= end)
            break;

        madvise(to->bytes + start, (size_t)(end - start), POPULATE_WRITE);

        ssize_t got = pread(from->files[start / from->piece_size], to->bytes + start,
                            (size_t)(end - start), (off_t)(start % from->piece_size));

        if (got <= 0)
            return fail_errno("cannot copy the heap");
        stretch.start = start + (uint64_t)got;
    }
    return true;
}

void shared_file_put(shared_file_t *shared, void *place, const void *bytes, size_t size)
{
    assert(shared->count == 1);
    if (pwrite(shared->files[0], bytes, size, (char *)place - shared->bytes) != (ssize_t)size)
        memcpy(place, bytes, size);
}

char *name_of_open_file(int file)
{
    return text_format("/proc/%d/fd/%d", (int)getpid(), file);
}

/* ---- Cores ---- */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned claims[CPU_SETSIZE];

core_t core_claim(void)
{
    core_t core = {.number = sched_getcpu()};
    cpu_set_t one;

    if (core.number < 0 || core.number >= CPU_SETSIZE ||
        sched_getaffinity(0, sizeof core.allowed, &core.allowed) != 0)
        return (core_t){.number = -1};
    pthread_mutex_lock(&lock);
    for (int i = 0; i < CPU_SETSIZE; i++)
        if (CPU_ISSET((size_t)i, &core.allowed) && claims[i] < claims[core.number])
            core.number = i;
    claims[core.number]++;
    pthread_mutex_unlock(&lock);
    CPU_ZERO(&one);
    CPU_SET((size_t)core.number, &one);
    sched_setaffinity(0, sizeof one, &one);
    return core;
}

void core_release(const core_t *core)
{
    if (core->number < 0)
        return;
    sched_setaffinity(0, sizeof core->allowed, &core->allowed);
    pthread_mutex_lock(&lock);
    assert(claims[core->number] > 0);
    claims[core->number]--;
    pthread_mutex_unlock(&lock);
}

static pthread_cond_t unlocked = PTHREAD_COND_INITIALIZER;
static bool is_locked[1 + CPU_SETSIZE]; /* the first stands for a core that is not known */

void core_lock(const core_t *core)
{
    pthread_mutex_lock(&lock);
    while (is_locked[1 + core->number])
        pthread_cond_wait(&unlocked, &lock);
    is_locked[1 + core->number] = true;
    pthread_mutex_unlock(&lock);
}

void core_unlock(const core_t *core)
{
    pthread_mutex_lock(&lock);
    is_locked[1 + core->number] = false;
    pthread_cond_broadcast(&unlocked);
    pthread_mutex_unlock(&lock);
}

/* ---- Launching ---- */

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

/*
 * Making a sandbox takes longer than most passes, and a grade starts one program some hundred
 * times. So each thread keeps its last one. Its rules hold the program's inode, which therefore
 * cannot come to stand for another file.
 */
typedef struct {
    bool is_open;
    dev_t device;
    ino_t inode;
    sandbox_t sandbox;
} kept_sandbox_t;

static pthread_key_t closes_with_thread;

static void close_kept(void *context)
{
    kept_sandbox_t *kept = context;

    if (kept->is_open)
        sandbox_close(&kept->sandbox);
    kept->is_open = false;
}

static void make_key(void)
{
    if (pthread_key_create(&closes_with_thread, close_kept) != 0)
        must_have(NULL);
}

/* Good until this thread next asks. NULL after fail(). */
static const sandbox_t *sandbox_for(const build_t *build)
{
    static _Thread_local kept_sandbox_t kept;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct stat program;

    if (stat(build->worker, &program) != 0) {
        fail_errno("cannot run %s", build->worker);
        return NULL;
    }
    if (kept.is_open && kept.device == program.st_dev && kept.inode == program.st_ino)
        return &kept.sandbox;
    close_kept(&kept);
    if (!sandbox_open(&kept.sandbox, ROLE_WORKER))
        return NULL;
    sandbox_grant_libraries(&kept.sandbox, &build->libraries);
    sandbox_grant(&kept.sandbox, build->worker, false);
    kept.sandbox.opened = (strings_t){0}; /* it would not outlive the caller's arena */
    kept = (kept_sandbox_t){true, program.st_dev, program.st_ino, kept.sandbox};
    pthread_once(&once, make_key);
    pthread_setspecific(closes_with_thread, &kept);
    return &kept.sandbox;
}

pid_t launch_worker(const plan_t *plan, uint64_t heap_span, const shared_file_t *shared,
                    int control, int output, const shared_file_t *heap)
{
    OWN_ARENA;
    const build_t *build = plan->build;
    strings_t variables = {0};
    char *folder = NULL;
    limits_t limits = {plan, heap_span + 2 * shared->size + SPARE_BYTES};

    assert(build->worker && shared->count == 1);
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
    if (plan_is_confined(plan)) {
        launch.sandbox = sandbox_for(build);
        if (!launch.sandbox)
            return -1;
    }
    return process_start(&launch);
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
