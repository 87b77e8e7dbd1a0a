/* A file in memory, which the driver maps and hands to another process. */
#ifndef RUN_SHARED_FILE_H
#define RUN_SHARED_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_PIECES = 16 };

typedef struct {
    char *bytes; /* NULL unless it is mapped */
    size_t size;
    int files[MOST_PIECES]; /* its pieces, which are mapped end to end */
    size_t count;           /* of those; 0 until it is open */
    size_t piece_size;      /* the last may be smaller */
} shared_file_t;

/* It starts as zeros, and pages that are not used cost nothing. It is one piece. */
bool shared_file_open(shared_file_t *shared, size_t size);

/* The same in as many pieces as the limit on a file's size calls for, which is usually one. */
bool shared_file_open_in_pieces(shared_file_t *shared, size_t size);

void shared_file_unmap(shared_file_t *shared); /* frees its address space, and keeps its contents */
void shared_file_close(shared_file_t *shared);

typedef struct {
    uint64_t start, end;
} stretch_t;

/* The first stretch at or after `offset` that has been touched. It is empty if there is none. */
stretch_t shared_file_next_touched(const shared_file_t *shared, uint64_t offset);

/* Copies what has been touched of a stretch, to the same place. `from` need not be mapped. */
bool shared_file_copy(shared_file_t *to, const shared_file_t *from, stretch_t stretch);

/* A new string: a name by which other processes can open one of the driver's open files. */
char *name_of_open_file(int file);

#endif
