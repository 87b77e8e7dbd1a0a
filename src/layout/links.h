/* Infers how free blocks point to each other. */
#ifndef LAYOUT_LINKS_H
#define LAYOUT_LINKS_H

#include "layout/blocks.h"

enum { MOST_LINKS = 4 };
enum { NODE_LINKS = 3 }; /* a tree's node has these, though a short run may not show them all */

typedef struct {
    size_t count;             /* 0 if there seem to be no links */
    int64_t at[MOST_LINKS];   /* bytes from the payload */
    int back[MOST_LINKS];     /* the link by which the target points back, or -1 */
    bool has_end[MOST_LINKS]; /* the link is often NULL, and so makes no ring */
    size_t width;             /* bytes */
    bool are_offsets;         /* from the heap's start, and not pointers */
    uint64_t bias;            /* a link names the address this far before a payload */
    bool are_circular;
    bool heads_in_heap;
} links_t;

links_t links_infer(const log_t *log, const format_t *format);

/* The payload address that the word names, or 0 for none: NULL, or a list's head or sentinel. */
uint64_t link_target(const playback_t *playback, const format_t *format, const links_t *links,
                     uint64_t word);

/* The words that may be heads: the globals, and the heap below its first block. Start from 0. */
uint64_t next_root(const playback_t *playback, const format_t *format, uint64_t word);

/* One line on all that was inferred, in a new string. `links` may be NULL. */
char *describe_layout(const format_t *format, const links_t *links);

#endif
