/* It fits the screen. */
'use strict';

const assert = require('assert');
const {BUGGY, FOUR, MIXED} = require('./samples');

const BOXES = selector =>
    `[...document.querySelectorAll('${selector}')].map(it => it.getBoundingClientRect())
         .filter(it => it.height)`;

const FITS = `document.documentElement.scrollHeight <= innerHeight`;
const CONTROLS_SHOW = `${BOXES('nav button, #scrubber, #op')}.every(
    it => it.left >= 0 && it.right <= innerWidth && it.top >= 0 && it.bottom <= innerHeight)`;
const NOTHING_IS_CUT = `[document.documentElement,
                         ...document.querySelectorAll('h2, .story, ul, li, #op')]
    .every(it => it.scrollWidth <= it.clientWidth + 1 &&
                 (it === document.documentElement || it.scrollHeight <= it.clientHeight + 3))`;
const NOTHING_OVERLAPS = `${BOXES('li, h2, canvas, .story, #tip')}.every((a, i, all) =>
    all.slice(0, i).every(b => Math.min(a.right, b.right) - Math.max(a.left, b.left) < 1 ||
                               Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) < 1))`;

/* Op 703 is a realloc that moves, which takes the most words. */
async function checkFour(page, width, height) {
    await page.open(FOUR, width, height);
    await page.goTo(703);
    await page.says('section:last-child .deed', / moved /);
    for (const rule of [CONTROLS_SHOW, NOTHING_IS_CUT, NOTHING_OVERLAPS])
        await page.holds(rule);
}

module.exports = {
    async 'four allocators fit 1366 by 768'(page) {
        await checkFour(page, 1366, 768);
        await page.holds(`${FITS} && ${BOXES('.plot')}.every(it => it.height >= 130)`);
    },
    async 'four allocators are usable at 1024 by 768'(page) {
        await checkFour(page, 1024, 768);
        await page.holds(`${BOXES('.plot')}.every(it => it.height >= 64 && it.width >= 350)`);
    },
    async 'the buttons stay put, and the page does not scroll, whatever the sentences say'(
        page, browser) {
        for (const width of [1024, 1366]) {
            const places = new Set();

            await page.open(FOUR, width, 768);
            for (const t of [0, 1, 3, 703, 704, 1498, 1500]) {
                await page.goTo(t);
                await page.holds(FITS);
                places.add(JSON.stringify(await browser.ask(BOXES('nav button'))));
            }
            assert.strictEqual(places.size, 1);
        }
    },
    async 'on a phone a block\'s box covers nothing, and the whole report shows'(page, browser) {
        await page.open(BUGGY, 390, 844);
        await browser.press('ArrowUp');
        await page.says('#tip', /block/);
        await page.holds(NOTHING_OVERLAPS);
        await page.holds(`[...document.querySelectorAll('pre')].every(
            it => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight)`);
    },
    async 'every block of a narrow strip has its name, its size and its address'(page) {
        await page.open(MIXED, 390, 844);
        await page.goTo(3);

        const labels = (await page.labels('panels[0].strip')).join(' ');

        assert.match(labels, /(block |#)2 (10,000 B|9.8)/);
        assert.match(labels, /0x1010[0-9a-f]{4}/);
    },
    async 'playing keeps the op\'s block in sight'(page, browser) {
        await page.open(FOUR);
        await page.goTo(300);
        await browser.ask('[view.zoom(1 / 256), view.showOps(0, 1500), player.toggle()]');
        await browser.until('view.t > 400');
        await page.holds(
            `(player.playing = false, overlap(view.focusOf(heaps[1]), view.ranges[1]))`);
    },
    async 'the dark theme\'s colours stand out from its page by 3 to 1'(page, browser) {
        await page.open(MIXED);
        await browser.press('t');

        const light = channels =>
            channels.map(it => ((it / 255 + 0.055) / 1.055) ** 2.4)
                .reduce((sum, it, i) => sum + it * [0.2126, 0.7152, 0.0722][i], 0.05);
        const ground = light(await browser.ask(`Colours.channels('page')`));

        for (const name of ['small', 'large', 'tag', 'padding', 'hole', 'rest', 'line', 'heap-2'])
            assert(light(await browser.ask(`Colours.channels('${name}')`)) / ground >= 3, name);
    },
    async 'on a phone nothing is cut off, and the controls stay in sight'(page) {
        await checkFour(page, 390, 844);
        await page.holds(`${BOXES('.plot')}.every(it => it.height >= 150)`);
    },
    async 'a failure and its report fit too'(page) {
        await page.open(BUGGY, 1024, 768);
        await page.holds(`${FITS} && ${CONTROLS_SHOW}`);
        await page.open(BUGGY, 390, 844);
        await page.holds(`${NOTHING_IS_CUT} && ${CONTROLS_SHOW}`);
    },
};
