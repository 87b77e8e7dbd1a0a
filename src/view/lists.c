/* Plays back a watched build's log, and reads the links of every free block after each op. */
#include "view/lists.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "layout/links.h"

enum { FOLLOWED_OPS = 5000 };  /* from the start of the window */
enum { ROOT_BYTES = 1 << 14 }; /* with more room than this for heads, they are not looked for */

typedef struct {
    uint32_t hole;
    uint64_t targets[MOST_LINKS];
} node_t;

typedef struct {
    lists_t *lists;
    const history_t *history;
    playback_t playback;
    links_t links;
    node_t *nodes; /* the free blocks of the moment */
    size_t node_count, next_hole;
    uint64_t heads[ROOT_BYTES / 4 + 1];
} follower_t;

/* Logs where the word at this address points, unless *known says so already. */
static void read_link(follower_t *follower, uint64_t address, relink_t change, uint64_t *known)
{
    const playback_t *playback = &follower->playback;
    lists_t *lists = follower->lists;
    uint64_t target = link_target(playback, &lists->format, &follower->links, address);

    if (playback_writer(playback, address) >= FIRST_ACCESS &&
        target - playback->log->heap_start < playback->log->heap_bytes)
        change.target = target - playback->log->heap_start;
    if (change.target == *known)
        return;
    *known = change.target;
    lists->changes = grow(lists->changes, lists->count, sizeof change);
    lists->changes[lists->count++] = change;
}

/* A link that only answers an earlier one would draw each arrow twice. */
static bool points_back(const links_t *links, size_t link)
{
    for (size_t i = 0; i < link; i++)
        if (links->back[i] == (int)link)
            return true;
    return false;
}

static void read_node(follower_t *follower, node_t *node, uint32_t ops)
{
    const links_t *links = &follower->links;
    uint64_t payload = follower->playback.log->heap_start +
                       follower->history->holes[node->hole].offset + follower->lists->format.header;

    for (uint32_t i = 0; i < links->count; i++)
        if (!points_back(links, i))
            read_link(follower, payload + (uint64_t)links->at[i],
                      (relink_t){.ops = ops, .hole = node->hole + 1, .word = i}, &node->targets[i]);
}

static void read_nodes(follower_t *follower, uint32_t ops)
{
    const history_t *history = follower->history;
    size_t kept = 0;

    while (follower->next_hole < history->hole_count &&
           history->holes[follower->next_hole].from <= ops)
        follower->nodes[follower->node_count++] = (node_t){.hole = (uint32_t)follower->next_hole++};
    for (size_t i = 0; i < follower->node_count; i++) {
        if (history->holes[follower->nodes[i].hole].until <= ops)
            continue;
        follower->nodes[kept] = follower->nodes[i];
        read_node(follower, &follower->nodes[kept++], ops);
    }
    follower->node_count = kept;
}

static void read_heads(follower_t *follower, uint32_t ops)
{
    const playback_t *playback = &follower->playback;
    const format_t *format = &follower->lists->format;

    if (playback->log->globals_bytes + format->first > ROOT_BYTES)
        return;
    for (uint64_t root = next_root(playback, format, 0); root;
         root = next_root(playback, format, root)) {
        size_t word = playback_index(playback, root) / 4;

        if (word < COUNT(follower->heads) && root % follower->links.width == 0)
            read_link(follower, root, (relink_t){.ops = ops, .word = (uint32_t)word},
                      &follower->heads[word]);
    }
}

/* The watched build is another build, and is believed only while it places blocks the same. */
static bool agrees(const playback_t *playback, const history_t *history)
{
    size_t op = playback->op;

    if (op == IN_INIT || playback->ops[op].size == 0)
        return true;
    return playback->addresses[op] - playback->log->heap_start == history->offsets[op];
}

static void follow_links(lists_t *lists, const log_t *log, const history_t *history, window_t window)
{
    follower_t follower = {.lists = lists, .history = history};
    playback_t *playback = &follower.playback;

    follower.links = links_infer(log, &lists->format);
    lists->are_linked = follower.links.count > 0;
    if (!lists->are_linked)
        return;
    follower.nodes = allocate(history->hole_count, sizeof *follower.nodes);
    *playback = playback_start(log);
    for (uint32_t ops = 0; playback_next(playback, NULL, NULL); ops++) {
        if (!playback->returned || !agrees(playback, history))
            break;
        lists->ops = ops;
        if (ops >= window.first) {
            read_nodes(&follower, ops);
            read_heads(&follower, ops);
        }
    }
    playback_free(playback);
}

bool lists_follow(lists_t *lists, const result_t *result, const history_t *history, window_t window)
{
    build_t build;
    log_t log = {0};
    plan_t plan = plan_for(result, result->jobs);

    *lists = (lists_t){0};
    if (history->hole_count == 0 || history->done == 0)
        return true;

    bool ran = build_worker(&build, result->allocator, result->machine, result->build.bits,
                            FLAVOUR_WATCHED);

    plan.build = &build;
    plan.length = (size_t)smaller_of(history->done, window.first + FOLLOWED_OPS);
    if (ran && build.worker)
        ran = log_record(&log, plan, 1);
    if (ran && build.worker)
        lists->format = blocks_infer(&log);
    if (lists->format.header)
        follow_links(lists, &log, history, window);
    log_close(&log);
    return ran;
}
