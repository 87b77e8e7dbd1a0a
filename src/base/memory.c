/* What every function may need: memory, and a way to fail. */
#include "base/base.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* ---- Memory ---- */

/* An arena is a ring of the C library's blocks, so that a sanitizer still sees each on its own. */

/* What comes before each allocation. */
typedef struct link {
    _Alignas(max_align_t) struct link *next;
    struct link *previous;
} link_t;

struct arena {
    link_t ring;
    arena_t *outside;
};

static link_t commands_ring = {&commands_ring, &commands_ring};
static _Thread_local arena_t *current;                        /* NULL for the command's */
static pthread_mutex_t ring_lock = PTHREAD_MUTEX_INITIALIZER; /* threads may share an arena */

void *must_have(void *pointer)
{
    if (!pointer) {
        fputs("mdriver: out of memory: this machine's, or what ulimit -v allows\n", stderr);
        exit(2);
    }
    return pointer;
}

static size_t bytes_with_link(size_t count, size_t size)
{
    if (size && count > (SIZE_MAX - sizeof(link_t)) / size)
        must_have(NULL);
    return sizeof(link_t) + count * size;
}

void *allocate(size_t count, size_t size)
{
    link_t *link = must_have(calloc(1, bytes_with_link(count, size)));
    link_t *ring = current ? &current->ring : &commands_ring;

    pthread_mutex_lock(&ring_lock);
    *link = (link_t){ring->next, ring};
    link->next->previous = ring->next = link;
    pthread_mutex_unlock(&ring_lock);
    return link + 1;
}

void *resize(void *array, size_t count, size_t size)
{
    size_t bytes = bytes_with_link(count, size);

    if (!array)
        return allocate(count, size);
    pthread_mutex_lock(&ring_lock); /* its neighbours point to where it was */

    link_t *link = realloc((link_t *)array - 1, bytes);

    if (link)
        link->next->previous = link->previous->next = link;
    pthread_mutex_unlock(&ring_lock);
    return (link_t *)must_have(link) + 1;
}

void *grow(void *array, size_t count, size_t size)
{
    assert(array || count < 2); /* a list of strings starts at 1, for its NULL */
    if (count & (count - 1))
        return array; /* full only when the count is a power of two */
    return resize(array, count ? 2 * count : 1, size);
}

void release(void *array)
{
    if (!array)
        return;

    link_t *link = (link_t *)array - 1;

    pthread_mutex_lock(&ring_lock);
    assert(link->next->previous == link); /* it is ours, and has not been released */
    link->next->previous = link->previous;
    link->previous->next = link->next;
    pthread_mutex_unlock(&ring_lock);
    free(link);
}

arena_t *arena_begin(void)
{
    arena_t *arena = allocate(1, sizeof *arena);

    *arena = (arena_t){{&arena->ring, &arena->ring}, current};
    current = arena;
    return arena;
}

void arena_end(arena_t **arena)
{
    link_t *ring = &(*arena)->ring;

    assert(current == *arena || current == (*arena)->outside);
    current = (*arena)->outside;
    for (link_t *link = ring->next, *next; link != ring; link = next) {
        next = link->next;
        free(link);
    }
    release(*arena);
}

arena_t *arena_in_use(void)
{
    return current;
}

arena_t *arena_use(arena_t *arena)
{
    arena_t *last = current;

    current = arena;
    return last;
}

/* ---- Errors ---- */

enum { MESSAGE_BYTES = 2048 };

static _Thread_local char message[MESSAGE_BYTES];

bool fail(const char *pattern, ...)
{
    char text[MESSAGE_BYTES]; /* since an argument may be the message itself */
    va_list arguments;

    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
    return false;
}

bool fail_errno(const char *pattern, ...)
{
    int cause = errno;
    char text[MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    fail("%s: %s", text, strerror(cause));
    errno = cause;
    return false;
}

const char *fail_message(void)
{
    return message;
}

void warning(const char *pattern, ...)
{
    char text[MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    fprintf(stderr, "mdriver: warning: %s\n", text_defuse(text));
}
