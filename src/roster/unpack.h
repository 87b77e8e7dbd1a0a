/* Unpacks an archive. */
#ifndef U_H
#define U_H

typedef enum {
    UNPACKED,
    UNPACK_REFUSED, /* the archive is damaged, too large or of another kind; fail() says which */
    UNPACK_TROUBLE
} unpacking_t;

/* Makes `folder`, and unpacks a .zip, or a .tar of any kind, into it. */
unpacking_t unpack(const char *archive, const char *folder, bool confined);

#endif
