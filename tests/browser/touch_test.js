/* Fingers, on a phone's screen. */
'use strict';

const Chromium = require('./chromium');
const {BUMP, BURSTS, FOUR} = require('./samples');

/* A finger's path from a point, in even steps. */
const path = ({x, y}, across, down) => [0, 1, 2, 3, 4].map(
    step => ({x: x + across * step / 4, y: y + down * step / 4}));

module.exports = {
    async 'a tap shows a block'(page, browser) {
        await page.open(BUMP, 390, 844);
        await browser.touch([await page.spot(2, 200)]);
        await browser.until('view.t === 2');
        await page.says('#tip', /^block 1: 200 bytes/);
        await browser.touch([await page.cell(await browser.ask('heaps[0].blocks[0].low'))]);
        await browser.until('tip.element.textContent.startsWith("block 0: ")');
        await page.holds('tip.element.getBoundingClientRect().right <= innerWidth');
    },
    async 'one finger scrubs'(page, browser) {
        await page.open(BUMP, 390, 844);

        const from = await page.spot(1, 300), to = await page.spot(6, 300);

        await browser.touch(path(from, to.x - from.x, 0));
        await browser.until('view.t === 6');
    },
    async 'two fingers pinch and pan'(page, browser) {
        await page.open(BURSTS, 390, 844);

        const middle = await page.spot(450, 2000), beside = by => ({...middle, x: middle.x + by});
        const bytes = await browser.ask('view.bytes');

        await browser.touch(path(beside(-20), -60, 0), path(beside(20), 60, 0));
        await browser.until(`Math.abs(view.ops - 901 / 4) < 10 && view.bytes < ${bytes / 3}`);

        const [from, low] = await browser.ask('[view.from, view.ranges[0].low]');

        await browser.touch(path(beside(-30), -40, 60), path(beside(30), -40, 60));
        await browser.until(`view.from > ${from + 20} && view.ranges[0].low > ${low + 50}`);
        await page.is('scrollY', 0);
    },
    async 'one finger up or down is left to scroll the page'(page, browser) {
        await page.open(FOUR, 390, 844);

        const t = await browser.ask('view.t');

        await page.is('getComputedStyle(panels[0].plot.canvas).touchAction', 'pan-y');
        await browser.touch(path(await page.spot(500, 100), 0, -100));
        await page.is('view.t', t);
        if (browser instanceof Chromium) // Firefox's made-up touches never reach its scrolling
            await browser.until('scrollY > 0');
    },
};
