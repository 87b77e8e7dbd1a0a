/* Usage: node screenshot.js PAGE.html PICTURE.png [KEY...]. Prints the time to open and to step. */
'use strict';

const fs = require('fs'), path = require('path');
const Chromium = require('./chromium');

async function photograph(browser, [page, picture, ...keys]) {
    await browser.open();

    const start = Date.now();

    await browser.load(path.resolve(page));

    const opened = Date.now() - start;

    for (const key of keys)
        await browser.press(key);
    fs.writeFileSync(picture, await browser.screenshot());

    const step = await browser.ask(`(start => {
        for (let i = 0; i < 50; i++) {
            view.goTo(trace.first + i * (trace.end - trace.first) / 50);
            render();
        }
        return (performance.now() - start) / 50;
    })(performance.now())`);

    console.log(opened / 1000, step, ...browser.errors);
}

const browser = new Chromium();

photograph(browser, process.argv.slice(2)).finally(() => browser.close());
