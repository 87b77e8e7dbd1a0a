/* In Stanford's lab this stops gdb. Here `mdriver debug` stops at the failing op instead. */
#define breakpoint() ((void)0)
