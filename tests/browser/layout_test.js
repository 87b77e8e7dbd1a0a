/* It fits the screen. */
'use strict';

const {BUGGY, FOUR} = require('./samples');

const BOXES = selector =>
    `[...document.querySelectorAll('${selector}')].map(it => it.getBoundingClientRect())
         .filter(it => it.height)`;

const FITS = `document.documentElement.scrollHeight <= innerHeight`;
const CONTROLS_SHOW = `${BOXES('nav button, #scrubber, #op')}.every(
    it => it.left >= 0 && it.right <= innerWidth && it.top >= 0 && it.bottom <= innerHeight)`;
const NOTHING_IS_CUT = `[document.documentElement,
                         ...document.querySelectorAll('h2, .story, .story p, ul, li, #op')]
    .every(it => it.scrollWidth <= it.clientWidth + 1 &&
                 (it === document.documentElement || it.scrollHeight <= it.clientHeight + 3))`;
const NOTHING_OVERLAPS = `${BOXES('li, h2, canvas, .story p')}.every((a, i, all) =>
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
        await page.holds(`${FITS} && ${BOXES('.plot')}.every(it => it.height >= 100)`);
    },
    async 'four allocators are usable at 1024 by 768'(page) {
        await checkFour(page, 1024, 768);
        await page.holds(`${BOXES('.plot')}.every(it => it.height >= 64 && it.width >= 350)`);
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
