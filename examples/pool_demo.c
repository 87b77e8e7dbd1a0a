/* cc -Iallocators/pool examples/pool_demo.c allocators/pool/pool.c && ./a.out */
#include <stdio.h>

#include "pool.h"

static char fast_ram[1024], slow_ram[8192];

static void print_leak(void *context, const pool_origin_t *block)
{
    printf("%s: %zu bytes from %s:%u\n", (const char *)context, block->size,
           block->file ? block->file : "?", block->line);
}

static void print_fault(void *context, pool_fault_t fault, const pool_origin_t *block)
{
    (void)context;
    print_leak((void *)pool_fault_name(fault), block);
}

int main(void)
{
    pool_t pool;

    pool_init(&pool, 8, &(pool_hooks_t){.on_error = print_fault});
    pool_add_region(&pool, fast_ram, sizeof fast_ram);
    pool_add_region(&pool, slow_ram, sizeof slow_ram);

    char *name = pool_alloc(&pool, 5);
    char *frame = pool_calloc(&pool, 64, 32);

    name[5] = '\0'; /* one byte too far */
    pool_free(&pool, name);
    pool_free(&pool, frame);
    pool_free(&pool, frame);
    pool_report_leaks(&pool, print_leak, "still in use");
    printf("peak: %zu bytes\n", pool_stats(&pool).peak_bytes);
    return 0;
}
