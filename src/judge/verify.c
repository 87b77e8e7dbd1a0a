#include "judge/verify.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "judge/conformance.h"
#include "judge/describe.h"

static const char *running_function(const worker_t *worker)
{
    if (worker->job.is_workload)
        return "the collector";
    if (worker->status.phase == PHASE_CHECKER)
        return "mm_checkheap";
    if (worker->job.probe && worker->status.phase == PHASE_CALL)
        return "the allocator";
    if (worker->status.phase <= PHASE_CONSTRUCTORS)
        return "the worker, before mm_init,";
    if (worker_failing_op(worker) == IN_INIT)
        return "mm_init";
    return function_of(&worker->trace->ops[worker->status.op]);
}

static bool reject_time(const worker_t *worker, trace_result_t *result)
{
    if (worker->stopped == STOP_TOO_SLOW)
        return trace_fail(result, VERDICT_TIMEOUT, worker_failing_op(worker),
                          "too slow: %" PRIu64 " s (-s) was enough for only %s of %s ops",
                          worker->settings->seconds, text_count(worker->status.op).text,
                          text_count(worker->trace->op_count).text);
    return trace_fail(result, VERDICT_TIMEOUT, worker_failing_op(worker),
                      "%s did not return after %s %g s", running_function(worker),
                      worker->stopped == STOP_HUNG ? "running for" : "waiting for",
                      (double)worker->settings->call_ms / 1000);
}

static bool reject_byte(const worker_t *worker, trace_result_t *result, verdict_t verdict,
                        const char *message)
{
    const status_t *status = &worker->status;

    trace_fail(result, verdict, worker_failing_op(worker), "%s", message);
    result->failure.has_victim = true;
    result->failure.victim = status->block;
    text_append(&result->failure.detail,
                "byte %" PRIu64 " of %s, at %s, is 0x%02x and should be 0x%02x\n", status->offset,
                describe_block(worker->trace, status->block).text,
                describe_address(worker, worker->addresses[status->block] + status->offset).text,
                (unsigned)status->found, (unsigned)status->want);
    return false;
}

static bool reject_access(const worker_t *worker, trace_result_t *result, const char *verb)
{
    const status_t *status = &worker->status;
    const char *subject = status->end == END_SIGNAL ? running_function(worker) : "the allocator";

    return trace_fail(result, VERDICT_OUTSIDE_HEAP, worker_failing_op(worker),
                      "%s %s %s, %s the heap, which ends at %s", subject, verb,
                      describe_address(worker, status->address).text,
                      status->address < status->heap_start ? "before" : "past the end of",
                      describe_address(worker, status->heap_start + status->heap_size).text);
}

static bool reject_signal(const worker_t *worker, trace_result_t *result, int number)
{
    bool has_address = worker->status.end == END_SIGNAL && (number == SIGSEGV || number == SIGBUS);
    phrase_t place = describe_address(worker, worker->status.address);

    if (has_address && text_starts(place.text, "heap"))
        return reject_access(worker, result, "touched");
    if (has_address &&
        worker->status.stack_start - worker->status.address < STACK_BYTES + STACK_BYTES / 8)
        return trace_fail(result, VERDICT_CRASH, worker_failing_op(worker),
                          "%s overflowed the stack", running_function(worker));
    if (number == SIGABRT)
        return trace_fail(result, VERDICT_CRASH, worker_failing_op(worker), "%s %s",
                          running_function(worker),
                          strstr(worker->output, "Assertion") ? "failed an assertion" : "aborted");
    return trace_fail(result, VERDICT_CRASH, worker_failing_op(worker), "%s crashed: %s%s%s",
                      running_function(worker), strsignal(number),
                      has_address ? " at address " : "", has_address ? place.text : "");
}

static bool verify_ending(const worker_t *worker, trace_result_t *result)
{
    size_t op = worker_failing_op(worker);

    if (worker->stopped && (worker->status.end == END_STOPPED ||
                            worker->status.end == END_OVERWORKED || !worker->status.end))
        return reject_time(worker, result);
    switch (worker->status.end) {
    case END_INIT_FAILED:
        return trace_fail(result, VERDICT_OUT_OF_MEMORY, op, "mm_init reported that it failed");
    case END_PAYLOAD_CHANGED:
        return reject_byte(worker, result, VERDICT_PAYLOAD_CORRUPTED,
                           "a live payload was overwritten");
    case END_REALLOC_LOST:
        return reject_byte(worker, result, VERDICT_REALLOC_LOST_DATA,
                           "mm_realloc did not keep the block's data");
    case END_CALLOC_DIRTY:
        return reject_byte(worker, result, VERDICT_CALLOC_NOT_ZEROED,
                           "mm_calloc returned a block that is not all zero");
    case END_CHECKER_FAILED:
        return trace_fail(result, VERDICT_CHECKER_FAILED, op, "mm_checkheap found a fault");
    case END_STRAY_WRITE:
        return reject_access(worker, result, "wrote to");
    case END_HEAP_RESET:
        return trace_fail(result, VERDICT_RULE_VIOLATION, op,
                          "%s reset the heap (mem_reset_brk, mem_init or mem_deinit), which only "
                          "mm_init may do",
                          running_function(worker));
    case END_PROBE_FAILED:
        return trace_fail(result, conformance_verdict(result->probe), op, "%s",
                          worker->status.complaint);
    case END_NO_ROOM:
        return trace_fail(result, VERDICT_OUT_OF_MEMORY, op,
                          "%s, on a heap of %s for at most %s of live objects",
                          worker->status.complaint, text_size(worker->job.heap_limit).text,
                          text_size(worker->trace->peak_payload).text);
    case END_OBJECT_LOST:
        return trace_fail(result, VERDICT_OBJECT_LOST, op, "%s", worker->status.complaint);
    case END_WRONG_EDGE:
        return trace_fail(result, VERDICT_WRONG_EDGE, op, "%s", worker->status.complaint);
    case END_DATA_CHANGED:
        return trace_fail(result, VERDICT_PAYLOAD_CORRUPTED, op, "%s", worker->status.complaint);
    case END_STOPPED:
    case END_SIGNAL:
        return reject_signal(worker, result, (int)worker->status.code);
    default:
        break;
    }
    if (worker->answered)
        return (worker->status.end == END_FINISHED &&
                worker->status.returned == worker->trace->op_count) ||
               trace_fail(result, VERDICT_CRASH, op, "the driver's own records were overwritten");
    if (WIFSIGNALED(worker->ending))
        return reject_signal(worker, result, WTERMSIG(worker->ending));
    return trace_fail(result, VERDICT_EXITED, op, "%s ended the program with exit(%d)",
                      running_function(worker), WEXITSTATUS(worker->ending));
}

static void keep_output(const worker_t *worker, trace_result_t *result)
{
    if (!worker->output_bytes)
        return;
    free(result->output);
    result->output = text_defuse(text_copy(worker->output));
    result->output_bytes = worker->output_bytes;
}

/* After a bad address, how the worker went on to end is beside the point. */
static void keep_evidence(const worker_t *worker, failure_t *failure, bool placed)
{
    failure->passes = worker->passes;
    failure->pass = worker->pass;
    if (placed) {
        failure->stopped = worker->stopped;
        failure->status = worker->status;
    } else {
        failure->status = (status_t){.address = worker->addresses[failure->op],
                                     .heap_size = worker->status.heap_size,
                                     .refusals = worker->status.refusals};
    }
}

static bool is_well_placed(const worker_t *worker, trace_result_t *result)
{
    if (worker->trace->is_workload)
        return true;
    if (worker->job.foreign) /* its timed passes earn no score, and all differ */
        return worker->pass == PASS_TIMED || verify_foreign_placement(worker, result);
    return verify_placement(worker, result);
}

bool verify_pass(const worker_t *worker, const uint64_t *known, trace_result_t *result)
{
    const trace_t *trace = worker->trace;
    bool same = known && worker->status.heap_peak == result->heap_bytes &&
                memcmp(known, worker->addresses, trace->op_count * sizeof *known) == 0;

    /* A bad address comes first: whatever else went wrong later may well follow from it. */
    bool placed = same || is_well_placed(worker, result);
    bool valid = placed && verify_ending(worker, result);

    if (!valid)
        keep_evidence(worker, &result->failure, placed);
    if (!valid || !result->output)
        keep_output(worker, result);
    if (!valid || worker->job.foreign || result->probe)
        return valid;
    if (worker->status.heap_peak > result->heap_bytes)
        result->heap_bytes = worker->status.heap_peak;
    if (worker->settings->meter == METER_WORK && worker->status.work > result->work) {
        result->work = worker->status.work;
        result->worst_call = worker->status.worst_call;
    }
    if (trace->is_workload && worker->pass == PASS_CHECKED) {
        result->collections = worker->status.collections;
        result->leaked_bytes = worker->status.leaked_bytes;
    }
    result->utilization =
        result->heap_bytes ? (double)trace->peak_payload / (double)result->heap_bytes : 1;
    return true;
}
