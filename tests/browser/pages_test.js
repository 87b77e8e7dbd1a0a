/* Heaps with mapped pages, and giant ones. */
'use strict';

const assert = require('assert');
const {GIANT, MIXED, MIXED_WINDOW, PAGES} = require('./samples');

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
    async 'a heap of over 4 GiB is drawn like any other'(page, browser) {
        await page.open(GIANT);
        await page.says('.summary', /heap 102.4 GiB; layout inferred$/);
        await browser.point(await page.spot(3, 80e9));
        await page.says('#tip', /^block 2: 60,000,000,000 bytes/);
    },
};
