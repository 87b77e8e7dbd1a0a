/* Whatever the count gains between two moves belongs to the place that the first one named. */
#include "tally.h"

#include "../state.h"
#include "meter.h"

static work_tally_t *current;
static uint64_t work_before;

void tally_move_to(void *code)
{
    if (current)
        current->work += work_done - work_before;
    work_before = work_done;
    current = NULL;
    if (code) {
        uint64_t call = (uintptr_t)code - 1; /* the byte before a return address is in the call */

        current = &shared.tallies[tally_slot(call)];
        current->code = call;
    }
}
