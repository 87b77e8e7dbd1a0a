/* Usage: node screenshot.js PAGE.html PICTURE.png [KEY...]. Prints the time to open and to step. */
'use strict';

const fs = require('fs'), os = require('os'), path = require('path');
const Browser = require('./browser');

async function main([page, picture, ...keys]) {
    const profile = fs.mkdtempSync(path.join(os.tmpdir(), 'profile'));
    const browser = await Browser.open(profile), start = Date.now();

    await browser.load(path.resolve(page));

    const opened = Date.now() - start;

    for (const key of keys)
        await browser.press(key);
    fs.writeFileSync(picture, await browser.screenshot());

    const step = await browser.ask(`(start => {
        for (let i = 0; i < 50; i++) {
            goTo(trace.first + i * (trace.end - trace.first) / 50);
            render();
        }
        return (performance.now() - start) / 50;
    })(performance.now())`);

    console.log(opened / 1000, step, ...browser.errors);
    await browser.close();
    fs.rmSync(profile, {recursive: true, force: true, maxRetries: 5});
}

main(process.argv.slice(2));
