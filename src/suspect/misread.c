/* The line that reads such a word is seldom wrong, so these look for the one that left it out. */
#include "suspect/misread.h"

#include "base/numbers.h"

/* mm_init should set up what it gets from mem_sbrk, and anyone the end of what they get. */
static size_t grower_of(const playback_t *playback, size_t load)
{
    uint64_t address = playback->accesses[load].address;
    size_t init_end = playback->pass_start;

    while (init_end < load && playback->accesses[init_end].kind != ACCESS_DONE)
        init_end++;
    for (size_t i = load; i-- > playback->pass_start;) {
        const access_t *grow = &playback->accesses[i];
        uint64_t offset = address - grow->address;

        if (grow->kind == ACCESS_GROW && offset < grow->size)
            return offset + 8 >= grow->size || (i < init_end && grow->size < 1024) ? i : load;
    }
    return load;
}

/* The latest store to a word close by, in the same block, is likely to have left this one out. */
static size_t nearest_store(const playback_t *playback, size_t load)
{
    enum { REACH = 16 };
    uint64_t address = playback->accesses[load].address;
    size_t latest = 0;

    for (uint64_t near = address - REACH; near < address + REACH; near += 4)
        if (playback_writer(playback, near) > latest)
            latest = playback_writer(playback, near);
    return latest >= FIRST_ACCESS ? latest - FIRST_ACCESS : load;
}

/* The free block of which the address is a link, if none of its links is set. Otherwise NULL. */
static const found_block_t *unlisted_block(const inspector_t *inspector, const playback_t *playback,
                                           uint64_t address)
{
    uint64_t width = inspector->links.width;
    const found_block_t *block = blocks_find(&inspector->blocks, address);

    if (!block || !block->is_free || address - block->payload >= NODE_LINKS * width)
        return NULL;
    if (playback_writer(playback, block->payload) >= FIRST_ACCESS ||
        playback_writer(playback, block->payload + width) >= FIRST_ACCESS)
        return NULL;
    return block;
}

suspect_t blame_misread(const inspector_t *inspector, const playback_t *playback, size_t load)
{
    uint64_t address = playback->accesses[load].address;
    const found_block_t *block = unlisted_block(inspector, playback, address);
    word_t word = {address, "word"};
    suspect_t suspect;

    if (block) {
        word_t words[] = {{address, "link"},
                          {block->payload - inspector->format.size_at, "header"}};

        suspect = suspect_of(SUSPECT_UNLISTED, playback, load, words, 2);
        suspect.breach.block = block->payload;

        /* If it was freed just now, the fault is more likely that of the reader. */
        if (suspect.witnesses[1].writer <
            FIRST_ACCESS + larger_of(playback->first, playback->midway))
            suspect_blame(&suspect, playback, suspect.witnesses[1].writer - FIRST_ACCESS);
        return suspect;
    }
    suspect = suspect_of(SUSPECT_PAYLOAD, playback, load, &word, 1);
    suspect_blame(&suspect, playback, nearest_store(playback, load));
    if (playback_writer(playback, address) == NO_WRITER) {
        size_t grower = grower_of(playback, load);

        suspect.kind = SUSPECT_UNWRITTEN;
        if (grower != load)
            suspect_blame(&suspect, playback, grower);
    }
    return suspect;
}

suspect_t blame_stale_global(const playback_t *playback, size_t load)
{
    word_t word = {playback->accesses[load].address, "global"};
    uint32_t writer = playback_writer(playback, word.address);
    size_t in_init = playback->pass_start + 1;

    if (writer < FIRST_ACCESS || writer >= FIRST_ACCESS + playback->pass_start)
        return (suspect_t){0};

    suspect_t suspect = suspect_of(SUSPECT_STALE_GLOBAL, playback, load, &word, 1);

    if (playback->accesses[in_init].site) {
        suspect_blame(&suspect, playback, in_init);
        suspect.is_outermost = true;
    }
    return suspect;
}
