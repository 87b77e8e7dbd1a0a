/* Why the heap grew, and the figures in the heading. */
'use strict';

const {BIG_INIT, EARLY_WINDOW, EXACT, REALLOCS, UNMERGED, WINDOW} = require('./samples');

module.exports = {
    async 'unmerged neighbours are not called a gap that was passed over'(page) {
        await page.open(UNMERGED);
        await page.goTo(4001);
        await page.says('.why',
                        /^At op 4,001 .* free neighbours .* 176 KiB: unmerged neighbours.$/);
    },
    async 'a realloc in place is not blamed on fragmentation'(page) {
        await page.open(REALLOCS);
        await page.goTo(5);
        await page.says('.why', /^At op 5 the heap grew so that .* lengthened in place.$/);
    },
    async 'the end marker is not free space'(page) {
        await page.open(EXACT);
        await page.goTo(2);
        await page.says('.why', /^At op 2 the heap grew for 208 bytes, with nothing free.$/);
        await page.goTo(4);
        await page.says('.why', /^At op 4 the heap grew for 312 bytes, with only 112 bytes free.$/);
    },
    async 'what mm_init took is not put down to the first op'(page) {
        await page.open(BIG_INIT);
        await page.goTo(0);
        await page.says('.deed', /^Before the first op, the heap had 4,096 bytes.$/);
        await page.goTo(1);
        await page.says('.deed', /^The heap grew by 128 bytes. /);
        await page.says('.why', /^At op 1 the heap grew for \d+ bytes, with nothing free.$/);
    },
    async 'a window has its own utilization'(page) {
        await page.open(EARLY_WINDOW); // 300 of 352, where the whole trace has 500 of 672
        await page.says('.summary', /^in these ops, utilization 85.2%, heap 352 bytes/);
    },
    async 'two allocators share a window of the timeline'(page, browser) {
        await page.open(WINDOW);
        await browser.press('Home');
        await page.says('#op', /^op 2 of 5 \| the start \| live 300 bytes/);
        await page.says('section + section h2', /^implicit/);
        await browser.point(await page.spot(3, 200));
        await page.says('#tip', /block 1: 200 bytes at heap\+0x90/);
    },
};
