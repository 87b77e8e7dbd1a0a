/* The mouse and the keyboard. */
'use strict';

const assert = require('assert');
const {BUMP, BURSTS, EXACT, FOUR, MERGES, ODD_NAME} = require('./samples');

const SEES_EACH_BLOCK = `heaps.every((heap, index) =>
    overlap(heap.madeAt(view.t) || heap.takenAt(view.t), view.ranges[index]))`;

module.exports = {
    async 'it opens at the peak, and keys step through the ops'(page, browser) {
        await page.open(BUMP);
        await page.says('#op', /^op 4 of 6 \| line 4: a 2 300 \| live 500 bytes/);
        await browser.press('ArrowLeft');
        await page.says('#op', /op 3 .* f 0 \| live 200 bytes/);
        await browser.press('End');
        await page.says('#op', /op 6 /);
    },
    async 'the mouse scrubs, steps and plays'(page, browser) {
        await page.open(BUMP);
        await browser.clickAt(await page.spot(4, 600));
        await browser.clickAt(await page.spot(3, 600));
        await page.says('#op', /op 3 /);
        await browser.click('forward');
        await page.says('#op', /op 4 /);
        await browser.click('play');
        await browser.until('view.t === 6 && !player.playing');
    },
    async 'pointing names a block; the wheel, Shift and a double click move'(page, browser) {
        await page.open(BUMP);
        await browser.point(await page.spot(3, 200));
        await page.says('#tip', /^block 1: 200 bytes at heap\+0x90\nallocated at line 2\nfreed at/);
        await browser.wheel(await page.spot(3, 200), -400);
        await browser.until('view.bytes < 400 && holds(view.ranges[0], 200)');

        const low = await browser.ask('view.ranges[0].low'), from = await page.spot(3, 200);

        await browser.shiftDrag(from, {x: from.x, y: from.y + 50});
        await page.holds(`view.ranges[0].low > ${low} && view.t === 4`);
        await browser.press('0');
        await browser.clickAt(await page.spot(4, 500), 2);
        await page.holds('view.bytes === view.ceiling'); // three times 300 is more than there is
        await browser.clickAt(await page.spot(1, 50), 2);
        await page.holds('view.bytes < 400 && view.ranges[0].low === 0');
    },
    async 'after a click on a button, Space plays'(page, browser) {
        await page.open(BURSTS);
        await browser.click('in');

        const ops = await browser.ask('view.ops');

        await browser.press(' ');
        await page.is('[player.playing, view.ops]', [true, ops]);
        await browser.press(' ');
        await page.is('player.playing', false);
    },
    async 'Space presses a button that the keyboard reached'(page, browser) {
        await page.open(BUMP);
        await browser.ask('document.getElementById("back").focus()');
        await browser.press(' ');
        await page.is('[player.playing, view.t]', [false, 3]);
    },
    async 'the tooltip keeps up with steps'(page, browser) {
        await page.open(EXACT);
        await page.goTo(2);

        const box = await browser.ask('panels[0].map.canvas.getBoundingClientRect()');

        await browser.point({x: box.x + box.width / 2, y: box.bottom - 6 - 7 * 2.5}); // in block 0
        await page.says('#tip', /^block 0: /);
        await browser.press('ArrowRight');
        await page.says('#tip', /^free block: 112 bytes/);
    },
    async 'Zoom, Peak and steps keep the op\'s block in sight, in every heap'(page, browser) {
        await page.open(FOUR);
        await page.goTo(703);
        for (let i = 0; i < 7; i++)
            await browser.press('+');
        await page.holds(`view.bytes < 4096 && ${SEES_EACH_BLOCK}`);
        await browser.click('peak');
        await page.holds(`view.t === 1498 && view.from < view.t && ${SEES_EACH_BLOCK}`);
        await browser.press('ArrowLeft', true);
        await page.holds(`view.t === 1398 && ${SEES_EACH_BLOCK}`);
    },
    async 'the keyboard pans'(page, browser) {
        await page.open(BURSTS);
        await page.goTo(305);
        await browser.press('+');
        await browser.press('+');

        const place = () => browser.ask('[view.from, view.ranges[0].low].map(Math.round)');
        const before = await place();

        for (const key of 'dw')
            await browser.press(key);
        assert((await place()).every((it, i) => it > before[i]));
        for (const key of 'as')
            await browser.press(key);
        assert.deepStrictEqual(await place(), before);
    },
    async 'the keyboard reads blocks, in each heap'(page, browser) {
        await page.open(MERGES);
        await page.goTo(11);
        await browser.press('ArrowUp');
        await page.says('#tip', /^free block: 560 bytes/);
        await browser.press('ArrowUp');
        await page.says('#tip', /^block 5: 100 bytes/);
        await browser.press('n');
        await browser.press('ArrowDown');
        await page.says('#tip', /^free block: 112 bytes at heap\+0xe4$/);
        await browser.press('Escape');
        await page.is('tip.element.hidden', true);
    },
    async 'capital letters work'(page, browser) {
        await page.open(BUMP);
        await browser.press('Home');
        await browser.press('G'); // as with Caps Lock
        await page.says('#op', /^op 1 /);
        await browser.press('P', true);
        await page.says('#op', /^op 4 /);
        await browser.press('G', true);
        await page.says('#op', /^op 2 /);
    },
    async 'Growth jumps by bursts, and by single growths when zoomed in'(page, browser) {
        await page.open(BURSTS);
        await browser.press('Home');
        for (const t of [1, 301, 601, 601]) {
            await browser.click('later');
            await page.is('view.t', t);
        }
        await browser.click('earlier');
        for (let i = 0; i < 4; i++)
            await browser.press('+');
        await browser.press('g');
        await page.is('view.t', 302);
    },
    async 'a file name stays text'(page, browser) {
        await page.open(ODD_NAME);
        assert.strictEqual(await browser.text('h1'), ODD_NAME.name);
    },
};
