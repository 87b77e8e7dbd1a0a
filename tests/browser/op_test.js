/* Seeing what one op did. */
'use strict';

const assert = require('assert');
const {BUMP, DEFERRED, EXACT, LIST, MERGES, REALLOCS} = require('./samples');

module.exports = {
    async 'a merge leaves one free block, against five without it'(page) {
        await page.open(MERGES);
        await page.goTo(11);
        assert.deepStrictEqual(await page.row(0), ['hole 560', 'block 112', 'hole 3424']);
        assert.deepStrictEqual(await page.row(1),
                               [...Array(5).fill('hole 112'), 'block 112', 'hole 3424']);
        await page.says('section + section .now', /, 6 free blocks$/);
    },
    async 'free blocks have edges and sizes'(page) {
        await page.open(MERGES);
        await page.goTo(11);
        assert((await page.labels('panels[0].plot')).includes('free 336 B'));
        assert((await page.labels('panels[1].plot')).includes('free 112 B'));
        assert(await page.hasColour('panels[1].map', 'edge'));
        await page.open(LIST);

        const near = [-2, -1, 0, 1, 2].map(off => page.pixel(15.5, 20 + 112 + off));

        assert((await Promise.all(near)).some(it => it < '#e0')); // where blocks 0 and 1 met
        assert.strictEqual(await page.pixel(15.5, 70), '#f6eed3');
    },
    async 'the view fits what is used, and not the whole heap'(page, browser) {
        await page.open(LIST); // its blocks end at 20 + 6 * 112 + 408 + 40, in a heap of 4 KiB
        await page.holds('view.ranges[0].low === 0 && view.bytes > 1140 && view.bytes < 1400');
        await browser.press('-');
        await browser.press('-');
        await page.holds('view.bytes > 4096');
        await browser.press('0');
        await page.holds('view.bytes < 1400');
    },
    async 'blocks are drawn with header, payload and footer'(page) {
        await page.open(EXACT);
        await page.goTo(3);

        const labels = await page.labels('panels[0].strip');

        assert.deepStrictEqual(labels.slice(0, 8),
                               ['112', '112', 'free', '112 B', '208', '208', 'block 1', '200 B']);
        assert(await page.hasColour('panels[0].strip', 'tag'));
    },
    async 'arrows follow the free list from its head'(page) {
        const arrows = 'panels[0].strip.arrows.map(it => [it.from.low, it.to.low])';
        const [b0, b1, b2, , , , rest] = [0, 1, 2, 3, 4, 5, 6].map(i => 20 + 112 * i);

        await page.open(LIST);
        await page.goTo(9); // 1, 2 and 0 were freed, each to the front of a ring
        await page.is(arrows, [[b0, b2], [b1, rest], [b2, b1], [rest, b0]]);
        assert.deepStrictEqual((await page.labels('panels[0].strip')).filter(it => /head/.test(it)),
                               ['0x14 head']);
        assert(await page.hasColour('panels[0].strip', 'link'));
        await page.open(MERGES);
        await page.goTo(9);
        await page.is(arrows, []);
    },
    async 'the op\'s block is marked in each picture'(page) {
        await page.open(EXACT);
        for (const t of [0, 2, 3]) {
            await page.goTo(t);
            for (const picture of ['plot', 'map', 'strip'])
                assert.strictEqual(await page.hasColour(`panels[0].${picture}`, 'mark'), t > 0);
        }
        await page.goTo(2);
        assert.strictEqual(await page.pixel(3.5, 4 + 112 + 208), '#009e73');
    },
    async 'it says what was split, and what merged with which neighbour'(page) {
        const deeds = {
            1: /^The heap grew by 4,096 bytes. Block 0 went into new space, leaving 3,984 bytes/,
            7: /^Block 1 became a free block of 112 bytes, with no free neighbour.$/,
            8: /^Block 2 was freed, and merged with the free block below \(112 bytes\) into 224/,
            9: /^Block 0 was freed, and merged with the free block above \(224 bytes\) into 336/,
            11: /below \(336 bytes\) and the free block above \(112 bytes\) into 560 bytes.$/,
            12: /^Block 6 was split from a free block of 560 bytes, leaving 152 bytes free.$/,
        };

        await page.open(MERGES);
        for (const [t, deed] of Object.entries(deeds)) {
            await page.goTo(t);
            await page.says('.deed', deed);
        }
        await page.goTo(11);
        await page.says('section + section .deed',
                        /not merged with the free blocks below and above/);
    },
    async 'it tells of merges that a request sets off'(page) {
        await page.open(DEFERRED);
        await page.goTo(11);
        await page.says('.deed', /^Block 6 took 2 free blocks of 224 bytes in all, merged. /);
        await page.says('.deed', / Also, 2 free blocks were merged into 1.$/);
    },
    async 'it says whether a realloc grew, shrank or moved'(page) {
        const deeds = {
            5: /^The heap grew by 896 bytes. Block 2 grew in place.$/,
            6: /^Block 0 grew in place, into the free space above \(112 bytes\).$/,
            7: /^Block 0 shrank in place, and 96 bytes were split off.$/,
            8: /Block 0 moved from heap\+0x8 to heap\+0x4d8.* above \(160 bytes\) into 224 bytes.$/,
        };

        await page.open(REALLOCS);
        for (const [t, deed] of Object.entries(deeds)) {
            await page.goTo(t);
            await page.says('.deed', deed);
        }
    },
    async 'a walk adds headers, padding and free blocks'(page, browser) {
        await page.open(EXACT);
        await browser.point(await page.spot(2, 60));
        await page.says('#tip', /header 4, padding 4, footer 4/);
        await browser.point(await page.spot(3, 60));
        await page.says('#tip', /^free block: 112 bytes at heap\+0x4$/);
        assert.strictEqual(await page.pixel(3.9, 30), '#f6eed3');
        await browser.press('t');
        assert.strictEqual(await page.pixel(3.9, 30), '#73683a');
    },
    async 'with no free blocks to see, it claims none'(page) {
        await page.open(BUMP);
        await page.goTo(3);
        await page.says('.now', /^now 352 bytes$/);
        await page.says('.deed', /^Block 0 was freed.$/);
    },
};
