/* System calls made directly, so that the sandbox is tried and not the rules. x86 only. */
#ifdef __x86_64__
#define NUMBER(wide, small) wide
#define TRAP "syscall"
#define REGISTERS "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory"
#else
#define NUMBER(wide, small) small
#define TRAP "int $0x80"
#define REGISTERS "b"(a), "c"(b), "d"(c) : "memory"
#endif

static long call(long number, long a, long b, long c)
{
    __asm__ volatile(TRAP : "+a"(number) : REGISTERS);
    return number;
}

/* Each is true if the kernel allowed it. */
#define READS(path) (call(NUMBER(2, 5), (long)path, 0, 0) >= 0)
#define CREATES(path) (call(NUMBER(85, 8), (long)path, 0600, 0) >= 0)
#define OPENS_SOCKET (call(NUMBER(41, 359), 1, 1, 0) >= 0)
#define FORKS (child = call(NUMBER(57, 2), 0, 0, 0), child ? child > 0 : call(NUMBER(60, 1), 0, 0, 0))
#define FINDS_PARENT (call(NUMBER(62, 37), call(NUMBER(110, 64), 0, 0, 0), 0, 0) >= 0)
#define TAKES_600_MIB \
    (child = call(NUMBER(12, 45), 0, 0, 0), call(NUMBER(12, 45), child + (600 << 20), 0, 0) != child)

static long child;
