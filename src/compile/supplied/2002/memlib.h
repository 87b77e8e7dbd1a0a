/* Only what the 2002 lab's memlib.h declares. Its mem_sbrk takes an int. */
#include <unistd.h>

void mem_init(void);
void mem_deinit(void);
void *mem_sbrk(int increment) __asm__("mem_sbrk_int");
void mem_reset_brk(void);
void *mem_heap_lo(void);
void *mem_heap_hi(void);
size_t mem_heapsize(void);
size_t mem_pagesize(void);
