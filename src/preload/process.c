/* The state of one process under the shim. */
#include "process.h"

pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
PER_THREAD place_t place;
PER_THREAD bool in_handler;

static usage_t unlisted; /* for a process that the driver has no room for, or has not outlived */

usage_table_t *usage_table;
usage_t *usage;
volatile status_t *status = &unlisted.status; /* where crash.c writes */

extern const char __ehdr_start[] __attribute__((visibility("hidden"))); /* this library's start */

void claim_row(void)
{
    usage_t *row = &unlisted;

    if (usage_table) {
        uint32_t number = atomic_fetch_add(&usage_table->count, 1);

        if (number < MOST_ROWS)
            row = &usage_table->rows[number];
    }
    if (usage)
        row->peak_payload = usage->peak_payload;
    usage = row;
    usage->library = (uintptr_t)__ehdr_start;
    status = &usage->status;
    program_name(usage->name);
}
