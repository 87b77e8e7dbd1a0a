/* Exits with 0 if the kernel has Landlock and seccomp filters. It asks without the driver's code. */
#include <sys/prctl.h>
#include <unistd.h>

int main(void)
{
    struct { unsigned short code; unsigned char yes, no; unsigned operand; } allow = {0x06, 0, 0, 0x7fff0000};
    struct { unsigned short length; void *filter; } program = {1, &allow};

    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return syscall(444, 0, 0, 1) < 1 || prctl(PR_SET_SECCOMP, 2, &program) != 0;
}
