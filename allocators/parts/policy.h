/*
 * ---- Policies ----
 *
 * They are compile-time constants, read by plain ifs, so those not chosen cost nothing.
 * `mdriver --fit best` only defines POLICY_FIT as FIT_BEST.
 */
#pragma once

enum { FIT_FIRST, FIT_NEXT, FIT_BEST, FIT_WORST };
enum { ORDER_LIFO, ORDER_FIFO, ORDER_ADDRESS, ORDER_SIZE };
enum { COALESCE_IMMEDIATE, COALESCE_DEFERRED, COALESCE_NEVER };
enum { SPLIT_NEVER = 0x7fffffff };
enum { FOOTERS_ALL, FOOTERS_FREE };
enum { REALLOC_COPY, REALLOC_IN_PLACE };

#ifndef POLICY_FIT /* which free block a request takes */
#define POLICY_FIT FIT_FIRST
#endif
#ifndef POLICY_ORDER /* where in a list a free block goes */
#define POLICY_ORDER ORDER_LIFO
#endif
#ifndef POLICY_COALESCE /* when free neighbours merge; deferred is when a search fails */
#define POLICY_COALESCE COALESCE_IMMEDIATE
#endif
#ifndef POLICY_SPLIT /* the smallest remainder worth keeping, if it can be a block at all */
#define POLICY_SPLIT 0
#endif
#ifndef POLICY_FOOTERS /* which blocks repeat their size at their end */
#define POLICY_FOOTERS FOOTERS_ALL
#endif
#ifndef POLICY_GROW /* the least that the heap grows by */
#define POLICY_GROW 4096
#endif
#ifndef POLICY_REALLOC /* whether realloc tries to leave a block where it is */
#define POLICY_REALLOC REALLOC_IN_PLACE
#endif
