/* Opens and builds the reference. */
#include "measure/reference.h"

#include <math.h>
#include <stdlib.h>

/* The same machine, but none of the choices that were made for the allocator on trial. */
static machine_t plain_machine(const machine_t *machine)
{
    machine_t plain = DEFAULT_MACHINE;

    plain.align = machine->align;
    plain.heap = machine->heap;
    plain.cc = machine->cc;
    plain.meter = machine->meter;
    plain.max_globals = UINT64_MAX;
    return plain;
}

bool reference_open(reference_t *reference, const char *name, const machine_t *machine)
{
    char *end;
    double kops = strtod(name, &end);
    bool is_number = !*end && name[0] <= '9'; /* and not a word such as "inf" */

    *reference = (reference_t){.machine = plain_machine(machine)};
    if (is_number) {
        reference->ops_per_second = 1000 * kops;
        if (kops <= 0 || !isfinite(reference->ops_per_second))
            return fail("--reference: %s is not above 0", name);
        return true;
    }
    if (!allocator_open(&reference->allocator, name) ||
        !build_worker(&reference->build, &reference->allocator, &reference->machine, NATIVE_BITS,
                      FLAVOUR_FAST))
        return fail("--reference: %s", fail_message());
    if (!reference->build.worker)
        return fail("the reference %s does not compile:\n%s", name, reference->build.messages);
    return true;
}
