/* libFuzzer's way in. The compiler's command line says which target. */
#include "fuzz.h"

#ifndef TARGET
#define TARGET fuzz_trace
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = memcpy(allocate(size + 1, 1), bytes, size);

    TARGET(text, size);
    return 0;
}
