/* The verdict on one pass. */
#include "judge/judge_private.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/base.h"
#include "compile/compile.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"

/* ---- How it ended ---- */

/* The verdict on the way that a pass ended: a crash, a hang, a damaged payload and so on. Puts each
 * way in which a pass can end into a verdict, and into words. */

/* The verdict that is closest to failing each probe. */
static const verdict_t PROBE_VERDICTS[PROBE_COUNT] = {
    [PROBE_FREE_NULL] = VERDICT_PAYLOAD_CORRUPTED,
    [PROBE_MALLOC_ZERO] = VERDICT_OVERLAP,
    [PROBE_REALLOC_NULL] = VERDICT_OUT_OF_MEMORY,
    [PROBE_REALLOC_ZERO] = VERDICT_OUT_OF_MEMORY,
    [PROBE_FAILED_REALLOC] = VERDICT_REALLOC_LOST_DATA,
    [PROBE_HUGE_SIZES] = VERDICT_OUTSIDE_HEAP,
    [PROBE_CALLOC_ZEROES] = VERDICT_CALLOC_NOT_ZEROED,
    [PROBE_CALLOC_OVERFLOW] = VERDICT_OUTSIDE_HEAP,
    [PROBE_RECOVERY] = VERDICT_OUT_OF_MEMORY,
    [PROBE_GIANT] = VERDICT_OUTSIDE_HEAP,
    [PROBE_ERRNO] = VERDICT_OUT_OF_MEMORY,
};

static const char *checker_of(const worker_t *worker)
{
    const symbols_t *symbols = &worker->plan.build->symbols;

    if (symbols_export(symbols, "mm_check_bool") || symbols_export(symbols, "mm_check_void"))
        return "mm_check";
    return symbols_export(symbols, "validate_heap_bool") ? "validate_heap" : "mm_checkheap";
}

static bool reject_check(const worker_t *worker, job_result_t *result)
{
    size_t op = worker_failing_op(worker);

    job_fail(result, VERDICT_CHECKER_FAILED, op, "%s found a fault", checker_of(worker));
    if (op == IN_INIT && text_equal(checker_of(worker), "mm_check"))
        result->failure.detail =
            text_copy("It returned 0, and must return nonzero for a sound heap.\n");
    return false;
}

/* The subject of a sentence about what was running when the pass ended. */
static const char *running_function(const worker_t *worker)
{
    const job_t *job = &worker->plan.job;
    const build_t *build = worker->plan.build;

    if (job->kind == JOB_WORKLOAD)
        return "the collector";
    if (worker->status.phase == PHASE_CHECKER)
        return checker_of(worker);
    if (worker->status.phase <= PHASE_CONSTRUCTORS)
        return text_format("the worker, before %s,", function_called(worker, IN_INIT));
    if (worker_failing_op(worker) == IN_INIT)
        return function_called(worker, IN_INIT);
    if (job->kind == JOB_PROBE)
        return "the allocator";
    if (job_ops(job)->ops[worker->status.op].kind == OP_REALLOC && worker->orders.without_realloc)
        return text_format("%s or %s", name_in_file(build, "mm_malloc"),
                           name_in_file(build, "mm_free"));
    return function_called(worker, (size_t)worker->status.op);
}

static bool reject_time(const worker_t *worker, job_result_t *result)
{
    if (worker_ran_out_of_budget(worker))
        return budget_fail(worker->plan.machine, result, worker_failing_op(worker));
    if (worker->stopped == STOP_TOO_SLOW)
        return job_fail(result, VERDICT_TIMEOUT, worker_failing_op(worker),
                        "too slow: %" PRIu64 " s (-s) was enough for only %s of %s ops",
                        worker->plan.machine->seconds, text_count(worker->status.op).text,
                        text_count(worker->orders.length).text);
    return job_fail(result, VERDICT_TIMEOUT, worker_failing_op(worker),
                    "%s did not return after %s %g s", running_function(worker),
                    worker->stopped == STOP_HUNG ? "running for" : "waiting for",
                    (double)worker->plan.machine->call_ms / 1000);
}

static bool reject_byte(const worker_t *worker, job_result_t *result, verdict_t verdict,
                        const char *function, const char *deed)
{
    const status_t *status = &worker->status;

    job_fail(result, verdict, worker_failing_op(worker), "%s %s",
             name_in_file(worker->plan.build, function), deed);
    if (result->job.kind == JOB_THREADS)
        text_append(&result->failure.detail, "at %s, in the block from %s\n",
                    describe_address(worker, worker->shared.addresses[status->damage.block] +
                                                 status->damage.offset)
                        .text,
                    describe_call(&result->job, worker->plan.build, status->damage.block).text);
    if (result->job.kind != JOB_TRACE)
        return false;
    result->failure.has_victim = true;
    result->failure.victim = status->damage.block;
    text_append(
        &result->failure.detail, "byte %" PRIu64 " of %s, at %s, is 0x%02x and should be 0x%02x\n",
        status->damage.offset, describe_block(worker->plan.job.trace, status->damage.block).text,
        describe_address(worker,
                         worker->shared.addresses[status->damage.block] + status->damage.offset)
            .text,
        (unsigned)status->damage.found, (unsigned)status->damage.wanted);
    return false;
}

static bool reject_access(const worker_t *worker, job_result_t *result, const char *verb)
{
    const status_t *status = &worker->status;
    const char *subject = status->end == END_SIGNAL ? running_function(worker) : "the allocator";
    uint64_t end = status->heap_start + status->heap_size - status->grown_since;

    if (worker->orders.map_end)
        return job_fail(result, VERDICT_OUTSIDE_HEAP, worker_failing_op(worker),
                        "%s %s %s, which is not mapped", subject, verb,
                        describe_address(worker, status->address).text);
    return job_fail(result, VERDICT_OUTSIDE_HEAP, worker_failing_op(worker),
                    "%s %s %s, %s the heap, which ends at %s", subject, verb,
                    describe_address(worker, status->address).text,
                    status->address < status->heap_start ? "before" : "past the end of",
                    describe_address(worker, end).text);
}

/* Words for an access: as a verb, and before its address. */
typedef struct {
    const char *did, *doing;
} access_words_t;

static access_words_t words_for(uint64_t access)
{
    switch (access) {
    case FAULT_READ:
        return (access_words_t){"read", " on a read"};
    case FAULT_WRITE:
        return (access_words_t){"wrote to", " on a write"};
    case FAULT_JUMP:
        return (access_words_t){"jumped to", " on a jump"};
    default:
        return (access_words_t){"touched", ""};
    }
}

static bool reject_garbage(const worker_t *worker, job_result_t *result, int number)
{
    job_fail(result, VERDICT_CRASH, worker_failing_op(worker),
             "%s crashed: %s through a garbage pointer", running_function(worker),
             strsignal(number));
    result->failure.detail =
        text_copy("The processor gives no address when a pointer is far outside all memory\n"
                  "(or, rarely, is misaligned for a vector instruction).\n");
    return false;
}

static bool reject_signal(const worker_t *worker, job_result_t *result, int number)
{
    const status_t *status = &worker->status;
    const char *function = running_function(worker);
    size_t op = worker_failing_op(worker);

    if (number == SIGABRT)
        return job_fail(result, VERDICT_CRASH, op, "%s %s", function,
                        strstr(worker->output, "Assertion") ? "failed an assertion" : "aborted");
    if (status->end != END_SIGNAL || (number != SIGSEGV && number != SIGBUS))
        return job_fail(result, VERDICT_CRASH, op, "%s crashed: %s", function, strsignal(number));
    if (status->access == FAULT_GARBAGE)
        return reject_garbage(worker, result, number);

    phrase_t place = describe_address(worker, status->address);
    access_words_t words = words_for(status->access);

    if (is_near_heap(worker, status->address))
        return reject_access(worker, result, words.did);
    if (status->stack_start - status->address < STACK_BYTES + STACK_BYTES / 8)
        return job_fail(result, VERDICT_CRASH, op, "%s overflowed the stack", function);
    return job_fail(result, VERDICT_CRASH, op, "%s crashed: %s%s at address %s", function,
                    strsignal(number), words.doing, place.text);
}

/* The worker complained of nothing: it finished, or it died without a word. */
static bool judge_silent_ending(const worker_t *worker, job_result_t *result)
{
    const status_t *status = &worker->status;
    size_t op = worker_failing_op(worker);

    if (worker->answered && status->end == END_FINISHED &&
        status->returned == worker->orders.length)
        return true;
    if (worker->answered)
        return job_fail(result, VERDICT_CRASH, op, "the driver's own records were overwritten");
    if (WIFSIGNALED(worker->ending))
        return reject_signal(worker, result, WTERMSIG(worker->ending));
    return job_fail(result, VERDICT_EXITED, op, "%s ended the program with exit(%d)",
                    running_function(worker), WEXITSTATUS(worker->ending));
}

/* Returns whether the pass ran to its end. If not, records why in `result`. */
static bool judge_ending(const worker_t *worker, job_result_t *result)
{
    size_t op = worker_failing_op(worker);
    end_t end = worker->status.end;

    if (worker->stopped && (end == END_STOPPED || end == END_OVERWORKED || end == END_UNKNOWN))
        return reject_time(worker, result);
    if (worker->orders.kind == JOB_THREADS &&
        (end == END_BAD_POINTER || (end >= END_MISALIGNED && end <= END_UNSIMULATED)))
        return reject_crew(worker, result);
    switch (end) {
    case END_INIT_FAILED:
        return job_fail(result, VERDICT_OUT_OF_MEMORY, op, "%s reported that it failed",
                        function_called(worker, IN_INIT));
    case END_PAYLOAD_CHANGED:
        return reject_byte(worker, result, VERDICT_PAYLOAD_CORRUPTED, "a live payload",
                           "was overwritten");
    case END_REALLOC_LOST:
        return reject_byte(worker, result, VERDICT_REALLOC_LOST_DATA, "mm_realloc",
                           "did not keep the block's data");
    case END_CALLOC_DIRTY:
        return reject_byte(worker, result, VERDICT_CALLOC_NOT_ZEROED, "mm_calloc",
                           "returned a block that is not all zero");
    case END_CHECKER_FAILED:
        return reject_check(worker, result);
    case END_STRAY_WRITE:
        return reject_access(worker, result, "wrote to");
    case END_HEAP_RESET:
        return job_fail(result, VERDICT_RULE_VIOLATION, op,
                        "%s reset the heap (mem_reset_brk, mem_init or mem_deinit), which only "
                        "%s may do",
                        running_function(worker), function_called(worker, IN_INIT));
    case END_ESCAPED:
        return job_fail(result, VERDICT_RULE_VIOLATION, op,
                        "%s %s, which the work meter does not allow", running_function(worker),
                        worker->status.complaint);
    case END_MAPPED_TOO_OFTEN:
        return job_fail(result, VERDICT_RULE_VIOLATION, op,
                        "it mapped or unmapped pages over %s times, the most for this trace",
                        text_count(mapping_limit(&worker->orders)).text);
    case END_PROBE_FAILED:
        return job_fail(result, PROBE_VERDICTS[worker->orders.probe], op, "%s",
                        worker->status.complaint);
    case END_NO_ROOM:
        return job_fail(result, VERDICT_OUT_OF_MEMORY, op,
                        "%s, on a heap of %s for at most %s of live objects",
                        worker->status.complaint, text_size(worker->orders.heap_limit).text,
                        text_size(job_peak_bytes(&result->job)).text);
    case END_OBJECT_LOST:
        return job_fail(result, VERDICT_OBJECT_LOST, op, "%s", worker->status.complaint);
    case END_WRONG_EDGE:
        return job_fail(result, VERDICT_WRONG_EDGE, op, "%s", worker->status.complaint);
    case END_DATA_CHANGED:
        return job_fail(result, VERDICT_PAYLOAD_CORRUPTED, op, "%s", worker->status.complaint);
    case END_STOPPED:
    case END_SIGNAL:
        return reject_signal(worker, result, (int)worker->status.code);
    default:
        return judge_silent_ending(worker, result);
    }
}

/* ---- The whole pass ---- */

/* Puts together the verdict on a pass's placements and the one on its ending. */

static bool is_well_placed(const worker_t *worker, const uint64_t *known, job_result_t *result)
{
    size_t log_bytes = (size_t)worker->orders.length * sizeof *known;

    if (worker->orders.kind != JOB_TRACE)
        return true;
    if (worker->orders.foreign) /* its timed passes earn no score, and all differ */
        return worker->pass == PASS_TIMED || judge_foreign_placements(worker, result);
    if (known && worker->status.heap_peak == result->heap_bytes &&
        memcmp(known, worker->shared.addresses, log_bytes) == 0)
        return true;
    return judge_placements(worker, result);
}

static void keep_output(const worker_t *worker, job_result_t *result)
{
    if (!worker->output_bytes)
        return;
    result->output = text_defuse(text_copy(worker->output));
    result->output_bytes = worker->output_bytes;
}

/* After a bad address, how the worker went on to end is beside the point. */
static void keep_evidence(const worker_t *worker, failure_t *failure, bool placed)
{
    if (worker->plan.job.kind == JOB_TRACE && failure->op < worker->plan.job.length)
        failure->running = function_called(worker, failure->op);
    failure->passes = worker->passes;
    failure->pass = worker->pass;
    if (placed) {
        failure->stopped = worker->stopped;
        failure->status = worker->status;
    } else {
        failure->status = (status_t){.address = worker->shared.addresses[failure->op],
                                     .heap_size = worker->status.heap_size};
        if (failure->fatal_mapping) { /* a replay can stop just there, for the stack */
            failure->status.end = END_UNMAPPED_LIVE;
            failure->status.op = failure->op;
        }
        if (failure->op == worker->status.op) /* or they may have come later */
            failure->status.refusals = worker->status.refusals;
    }
}

static double utilization_over_time(const worker_t *worker)
{
    const op_t *ops = worker->plan.job.trace->ops;
    double live = 0, payloads = 0, heaps = 0;

    for (size_t i = 0; i < worker->orders.length; i++) {
        live += (double)ops[i].size;
        if (ops[i].block != NO_BLOCK)
            live -= (double)ops[ops[i].block].size;
        payloads += live;
        heaps += (double)worker->shared.heap_sizes[i];
    }
    return heaps > payloads ? payloads / heaps : 1;
}

/* Of all the valid passes, the worst counts. */
static void keep_figures(const worker_t *worker, job_result_t *result)
{
    const status_t *status = &worker->status;

    result->heap_bytes = larger_of(result->heap_bytes, status->heap_peak);
    result->utilization = 1;
    if (result->heap_bytes)
        result->utilization = (double)job_peak_bytes(&result->job) / (double)result->heap_bytes;
    if (worker->plan.machine->meter == METER_WORK && status->work > result->work) {
        result->work = status->work;
        result->worst_call = status->worst_call;
    }
    if (worker->orders.kind == JOB_TRACE && worker->pass != PASS_TIMED)
        result->utilization_over_time = utilization_over_time(worker);
    if (worker->pass == PASS_CHECKED) {
        result->collector.collections = status->collections;
        result->collector.leaked_bytes = status->leaked_bytes;
    }
}

bool judge_pass(const worker_t *worker, const uint64_t *known, job_result_t *result)
{
    /* A bad address comes first: whatever else went wrong later may well follow from it. */
    bool placed = is_well_placed(worker, known, result);

    if (!placed || !judge_ending(worker, result)) {
        keep_evidence(worker, &result->failure, placed);
        keep_output(worker, result);
        return false;
    }
    if (!result->output)
        keep_output(worker, result);
    if (!worker->orders.foreign && worker->orders.kind != JOB_PROBE &&
        worker->orders.kind != JOB_THREADS)
        keep_figures(worker, result);
    return true;
}
