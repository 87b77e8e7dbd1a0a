/* Heaps with mapped pages, and giant ones. */
'use strict';

const assert = require('assert');
const {
    GIANT,
    LATE_WINDOW,
    MIXED,
    MIXED_WINDOW,
    MOVED_PAGES,
    MOVED_PAGES_WINDOW,
    PAGES,
    TAGGED_PAGES
} = require('./samples');

const PAGE_COLOUR = '#ffffff';

module.exports = {
    async 'a page that is unmapped becomes a gap'(page, browser) {
        await page.open(PAGES);
        await page.goTo(4);
        await page.says('.now', /^now 8 KiB$/);
        await page.says('.deed', /^The heap shrank by 4,096 bytes. Block 2 .* given back.$/);

        const middle = 4096 + 2048;

        assert.notStrictEqual(await page.pixel(3.2, middle), PAGE_COLOUR);
        assert.strictEqual(await page.pixel(4.2, middle), PAGE_COLOUR);
        assert.deepStrictEqual((await page.row(0)).map(it => it.split(' ')[0]),
                               ['block', 'gap', 'block']);
        await browser.point(await page.cell(4096));
        await page.says('#tip', /^not mapped, from heap\+0x1000$/);
    },
    async 'far pages are drawn just above the break, under their own addresses'(page, browser) {
        await page.open(MIXED);
        await page.goTo(4);
        await page.says('.now', /^now 28 KiB/); // 4,016 and 128 bytes, and twice 3 pages
        await page.holds('view.bytes < 48 * 1024');

        const [base, start] = await browser.ask('[heaps[0].space.base, heaps[0].madeAt(2).start]');

        await browser.point(await page.spot(3, start + 5000));
        await page.says('#tip', /^block 1: 10,000 bytes at heap\+0x10100010\n/);
        assert.strictEqual(await page.pixel(4.2, (4144 + base) / 2), PAGE_COLOUR);
        assert((await page.labels('panels[0].plot')).includes('0x10100000'));
    },
    async 'a window starts with the pages that were mapped before it'(page) {
        await page.open(MIXED_WINDOW);
        await page.is('[3, 4, 5].map(t => heaps[0].space.breakAt(t))', [4016, 4144, 4144]);
        await page.goTo(5);
        await page.says('.deed', /^The heap shrank by 12,288 bytes. /);
    },
    /* 25 pages and 49 are mapped at once while the realloc copies. 5,000 bytes take 2. */
    async 'a peak inside an op counts, in the ops that the page has'(page) {
        await page.open(MOVED_PAGES);
        await page.says('.summary', /^utilization 66.0%, heap 296 KiB during an op/);
        await page.open(MOVED_PAGES_WINDOW);
        await page.says('.summary', /^in these ops, utilization 66.0%, heap 296 KiB/);
        await page.open(LATE_WINDOW);
        await page.says('.summary', /^in these ops, utilization 61.0%, heap 8 KiB;/);
    },
    async 'the rest of a block\'s own pages is its padding'(page, browser) {
        await page.open(MOVED_PAGES_WINDOW);
        await page.goTo(2);
        await browser.point(await page.cell(await browser.ask('heaps[0].madeAt(2).low')));
        await page.says('#tip',
                        /still live where this page ends\nheader 16, padding 688, footer 0$/);
    },
    /* Each block is 16 more than its request, rounded up to 16, and the page's last 16 are a
       marker. */
    async 'free blocks are found in shared pages'(page) {
        await page.open(TAGGED_PAGES);
        await page.goTo(4);
        assert.deepStrictEqual(await page.row(0),
                               ['hole 128', 'block 224', 'block 320', 'hole 3408']);
    },
    async 'a heap of over 4 GiB is drawn like any other'(page, browser) {
        await page.open(GIANT);
        await page.says('.summary', /heap 102.4 GiB; layout inferred$/);
        await browser.point(await page.spot(3, 80e9));
        await page.says('#tip', /^block 2: 60,000,000,000 bytes/);
    },
};
