/* Runs a program as if the kernel had no Landlock: its first system call gives ENOSYS. */
#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef REFUSED /* or any other call, by its number */
#define REFUSED 444
#endif

int main(int argc, char **argv)
{
    struct { unsigned short code; unsigned char yes, no; unsigned operand; } filter[] = {
        {0x20, 0, 0, 0}, {0x15, 0, 1, REFUSED}, {0x06, 0, 0, 0x50000 | ENOSYS}, {0x06, 0, 0, 0x7fff0000}};
    struct { unsigned short length; void *filter; } program = {4, filter};

    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, 2, &program);
    return execv(argv[1], argv + 1);
}
