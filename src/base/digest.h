/* SHA-256, to name things by their content. No submission can be made to share another's name. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t state[8];
    uint8_t block[64];
    uint64_t length;
} digest_t;

typedef struct {
    char hex[65];
} fingerprint_t;

digest_t digest_start(void);
void digest_add(digest_t *digest, const void *bytes, size_t size);
void digest_add_text(digest_t *digest, const char *text); /* with its NUL, to mark the end */
void digest_add_file(digest_t *digest, const char *path); /* its bytes, or its absence */
fingerprint_t digest_finish(digest_t digest);

#endif
