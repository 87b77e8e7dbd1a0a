/* SHA-256. The names a to h, and the constants, are those of FIPS 180-4. */
#include "base/base.h"

#include <endian.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 64 };

static uint32_t initial_state[8], round_constants[ROUNDS];

static uint32_t fraction_bits(double number)
{
    return (uint32_t)ldexp(number - floor(number), 32);
}

/* They are the fractions of the square and cube roots of the first primes. */
static void derive_constants(void)
{
    for (unsigned number = 2, found = 0; found < ROUNDS; number++) {
        unsigned divisor = 2;

        while (number % divisor)
            divisor++;
        if (divisor < number)
            continue;
        if (found < 8)
            initial_state[found] = fraction_bits(sqrt(number));
        round_constants[found++] = fraction_bits(cbrt(number));
    }
}

static uint32_t rotate(uint32_t word, unsigned bits)
{
    return word >> bits | word << (32 - bits);
}

/* Mixes the full block into the state. */
static void compress(digest_t *digest)
{
    uint32_t w[ROUNDS], *state = digest->state;
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];

    memcpy(w, digest->block, sizeof digest->block);
    for (size_t i = 0; i < 16; i++)
        w[i] = be32toh(w[i]);
    for (size_t i = 16; i < ROUNDS; i++)
        w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) +
               w[i - 7] + (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
    for (size_t i = 0; i < ROUNDS; i++) {
        uint32_t first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) +
                         round_constants[i] + w[i];
        uint32_t second =
            (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));

        h = g, g = f, f = e, e = d + first;
        d = c, c = b, b = a, a = first + second;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

digest_t digest_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    digest_t digest = {0};

    pthread_once(&once, derive_constants);
    memcpy(digest.state, initial_state, sizeof initial_state);
    return digest;
}

void digest_add(digest_t *digest, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t used = digest->length % sizeof digest->block;
        size_t part = sizeof digest->block - used;

        if (part > size - done)
            part = size - done;
        memcpy(digest->block + used, (const char *)bytes + done, part);
        digest->length += part;
        done += part;
        if (used + part == sizeof digest->block)
            compress(digest);
    }
}

void digest_add_text(digest_t *digest, const char *text)
{
    digest_add(digest, text, strlen(text) + 1);
}

void digest_add_file(digest_t *digest, const char *path)
{
    FILE *file = NULL;
    char chunk[BUFSIZ];
    size_t length;

    if (path_is_file(path))
        file = fopen(path, "re");
    if (!file) {
        digest_add_text(digest, "no file");
        return;
    }
    digest_add_text(digest, "a file");
    do {
        length = fread(chunk, 1, sizeof chunk, file);
        digest_add(digest, chunk, length);
    } while (length > 0);
    fclose(file);
}

fingerprint_t digest_finish(digest_t digest)
{
    uint64_t bits = digest.length * 8;
    fingerprint_t fingerprint;

    digest_add(&digest, "\x80", 1);
    while (digest.length % sizeof digest.block != sizeof digest.block - sizeof bits)
        digest_add(&digest, "", 1);
    for (int shift = 56; shift >= 0; shift -= 8)
        digest_add(&digest, &(uint8_t){(uint8_t)(bits >> shift)}, 1);
    for (size_t i = 0; i < 8; i++)
        snprintf(fingerprint.hex + 8 * i, 9, "%08x", (unsigned)digest.state[i]);
    return fingerprint;
}

uint64_t digest_seed(digest_t digest)
{
    fingerprint_t print = digest_finish(digest);

    print.hex[2 * sizeof(uint64_t)] = '\0';
    return strtoull(print.hex, NULL, 16);
}
