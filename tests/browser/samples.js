/*
 * The pages that the tests open. Every address and size in the tests is worked out by hand:
 *
 * - bump.c puts each payload 16 bytes after the last block's end. With SIX_OPS, block 0 is at 0x10,
 *   block 1 at 0x90, and block 2 at 0x170.
 * - `implicit` and `explicit` add a header and a footer of 4 bytes and round up to 8, so 100 bytes
 *   take 112. Their heaps grow by 4,096 bytes, or with `--grow 0` by what is lacking.
 * - pages.c maps a page for each 4,000 bytes: pages 0, 2 and 1, as memlib leaves gaps.
 *   system.c takes 16 more than a request from sbrk, or from 8,192 bytes on maps whole pages,
 *   which start 257 MiB above the heap's start.
 */
'use strict';

const BUMP = 'tests/submissions/bump.c', HEAPS = 'tests/submissions/heaps';
const SIX_OPS = ['a 0 100', 'a 1 200', 'f 0', 'a 2 300', 'f 1', 'f 2'];
const MIXED_OPS = ['a 0 4000', 'a 1 10000', 'a 2 10000', 'a 3 100', 'f 1'];
const EXACT = ['--mm', 'implicit', '--grow', '0'];
const PLAIN = ['--mm', 'examples/plain_malloc.c'], MOVING_OPS = ['a 0 100000', 'r 0 200000', 'f 0'];

const times = (count, make) => Array.from({length: count}, (_, i) => make(i)).flat();

/* Ten requests, and then a pause in which bump.c has no cause to grow. */
const burst = round => [...times(10, i => `a ${10 * round + i} 100`), ...times(290, () => 'f -1')];

module.exports = {
    BUMP : {flags : ['--mm', BUMP], ops : SIX_OPS},
    WINDOW : {flags : ['--mm', `${BUMP},implicit`, '--ops', '3:5'], ops : SIX_OPS},
    EARLY_WINDOW : {flags : ['--mm', BUMP, '--ops', '1:2'], ops : SIX_OPS},
    ODD_NAME : {
        flags : ['--mm', BUMP],
        ops : SIX_OPS,
        name : '<!--<script><img src=x onerror=a>".rep'
    },
    BURSTS : {flags : ['--mm', BUMP], ops : times(3, burst)},
    BIG_INIT : {flags : ['--mm', BUMP, '--define', 'ON_INIT=mem_sbrk(4096)'], ops : SIX_OPS},
    OVERLAP : {
        flags : ['--mm', BUMP, '--define', 'ON_MALLOC=if (calls == 2) p -= 32'],
        ops : SIX_OPS,
        status : 1
    },
    BUGGY : {flags : ['--mm', 'examples/buggy.c', '--bits', '32'], trace : 'bash.rep', status : 1},
    EXACT : {flags : EXACT, ops : SIX_OPS},
    REALLOCS : {
        flags : EXACT,
        ops : ['a 0 100', 'a 1 100', 'a 2 100', 'f 1', 'r 2 1000', 'r 0 150', 'r 0 50', 'r 0 2000']
    },
    DEFERRED : {
        flags : [...EXACT, '--coalesce', 'deferred'],
        ops : [...times(6, i => `a ${i} 100`), 'f 0', 'f 1', 'f 3', 'f 4', 'a 6 216']
    },
    PAGES : {
        flags : ['--mm', `${HEAPS}/pages.c`],
        ops : ['a 0 4000', 'a 1 4000', 'a 2 4000', 'f 2', 'a 3 9000']
    },
    MIXED : {flags : ['--mm', `${HEAPS}/system.c`], ops : MIXED_OPS},
    MIXED_WINDOW : {flags : ['--mm', `${HEAPS}/system.c`, '--ops', '4:5'], ops : MIXED_OPS},
    MOVED_PAGES : {flags : PLAIN, ops : MOVING_OPS},
    MOVED_PAGES_WINDOW : {flags : [...PLAIN, '--ops', '2:2'], ops : MOVING_OPS},
    LATE_WINDOW : {flags : [...PLAIN, '--ops', '4:4'], ops : [...MOVING_OPS, 'a 1 5000']},
    TAGGED_PAGES : {flags : ['--mm', `${HEAPS}/tagged_pages.c`], ops : SIX_OPS},
    GIANT : {
        flags : ['--mm', `${HEAPS}/system.c`, '--heap', '1T', '--bits', '64'],
        ops : ['a 0 100', 'a 1 50000000000', 'a 2 60000000000', 'f 1']
    },
    MERGES : {
        flags : ['--mm', 'implicit', '--coalesce', 'immediate,never'],
        trace : 'tiny-merge.rep'
    },
    LIST : {flags : ['--mm', 'explicit', '--coalesce', 'never'], trace : 'tiny-merge.rep'},
    UNMERGED : {
        flags : ['--mm', 'explicit', '--coalesce', 'never', '--ops', '1:8000'],
        trace : 'merge.rep'
    },
    FOUR : {
        flags : ['--mm', 'implicit,explicit', '--coalesce', 'immediate,never', '--ops', '1:1500'],
        ops : times(300, i => [`a ${2 * i} ${40 + i}`, `a ${2 * i + 1} 500`, `r ${2 * i} 900`,
                               `f ${2 * i + 1}`, `r ${2 * i} 30`])
    },
};
