/* The page of an allocator that fails. */
'use strict';

const assert = require('assert');
const {BUGGY, OVERLAP} = require('./samples');

/* In OVERLAP, block 0 is from 16 to 116, and block 1 from 112. */
module.exports = {
    async 'it opens at the failure, where the timeline ends'(page) {
        await page.open(OVERLAP);
        await page.says('#op', /^op 2 of 2 /);
        await page.is('[view.to, scrubber.max]', [3, '2']);
        await page.says('.deed', /^It failed at op 2: .* overlaps a live one.$/);
        await page.says('pre', /block 0 \(100 bytes/);
    },
    async 'pointing tells the faulty block from the harmed one'(page, browser) {
        await page.open(OVERLAP);
        await browser.point(await page.spot(2, 114));
        await page.says('#tip', /^block 1: [^]*the block of the op that failed$/);
        await browser.point(await page.spot(2, 60));
        await page.says('#tip', /^block 0: [^]*the block that was harmed$/);
    },
    async 'the two have different rings'(page) {
        const edge = async (t, address) =>
            Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map(step => page.pixel(t + step / 200, address)));

        await page.open(OVERLAP);
        assert((await edge(2.1, 112)).every(it => it === '#d55e00'));

        const harmed = await edge(1.1, 116);

        assert(harmed.includes('#1c2430') && !harmed.includes('#d55e00'), harmed.join());
    },
    async 'it gives the cause, and goes to its op'(page, browser) {
        await page.open(BUGGY);
        await page.says('#op', /^op 46 of 46 /);
        await page.says('.why', /^The cause: buggy.c:\d+ in split\(\) .* \(at op 44\).$/);
        await browser.click('cause');
        await page.says('#op', /^op 44 /);
        await page.says('.why', /^The cause: /);
        assert(!await page.hasColour('panels[0].strip', 'fault')); // that block is yet to come
        await browser.press('f');
        await page.says('#op', /^op 46 /);
    },
};
