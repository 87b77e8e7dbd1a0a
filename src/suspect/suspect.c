/* Makes a suspect out of an access and some words. */
#include "suspect/suspect.h"

/* In halves, since the last of the globals may have only 4 bytes. */
static uint64_t read_word(const playback_t *playback, uint64_t address)
{
    return playback_read(playback, address, 4) | playback_read(playback, address + 4, 4) << 32;
}

void suspect_blame(suspect_t *suspect, const playback_t *playback, size_t access)
{
    suspect->access = access;
    suspect->site = playback->accesses[access].site;
}

suspect_t suspect_of(suspect_kind_t kind, const playback_t *playback, size_t access,
                     const word_t *words, size_t count)
{
    suspect_t suspect = {.kind = kind, .op = playback->op, .reader = access};
    size_t kept = 0;

    suspect_blame(&suspect, playback, access);
    for (size_t i = 0; i < count; i++) {
        bool is_repeat = false;

        for (size_t k = 0; k < i; k++)
            if (words[k].address == words[i].address)
                is_repeat = true;
        if (words[i].role && !is_repeat)
            suspect.witnesses[kept++] = (witness_t){words[i], read_word(playback, words[i].address),
                                                    playback_writer(playback, words[i].address)};
    }
    return suspect;
}
