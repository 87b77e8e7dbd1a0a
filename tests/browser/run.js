/*
 * Usage: node run.js DRIVER [PATTERN]
 *
 * Runs the tests in *_test.js, in Chromium and then in Firefox. PATTERN chooses among them by the
 * names that are printed, such as "firefox touch".
 */
'use strict';

const fs = require('fs'), os = require('os'), path = require('path');
const Page = require('./page');

const BROWSERS = {
    chromium: require('./chromium'),
    firefox: require('./firefox')
};
const driver = path.resolve(process.argv[2]), pattern = new RegExp(process.argv[3] || '');

function testsFor(browserName) {
    const files = fs.readdirSync(__dirname).filter(it => it.endsWith('_test.js'));
    const named = file =>
        Object.entries(require(`./${file}`))
            .map(([name, run]) =>
                     ({name: `${browserName} ${path.basename(file, '_test.js')}: ${name}`, run}));

    return files.flatMap(named).filter(it => pattern.test(it.name));
}

/* An error in the page's own scripts fails a test too. */
async function passes(test, page) {
    const error = await test.run(page, page.browser).then(() => '', it => it.stack);
    const errors = [error, ...page.browser.errors.splice(0)].filter(it => it);

    console.log([`${errors.length ? 'FAIL' : 'ok  '}  ${test.name}`, ...errors].join('\n'));
    return errors.length === 0;
}

async function runIn(browser, tests, scratch) {
    const results = [];

    try {
        await browser.open();
        for (const test of tests)
            results.push(await passes(test, new Page(browser, driver, scratch)));
    } finally {
        await browser.close();
    }
    return results;
}

async function main(scratch) {
    const results = [];

    for (const [name, Kind] of Object.entries(BROWSERS))
        if (testsFor(name).length)
            results.push(...await runIn(new Kind(), testsFor(name), scratch));

    const passed = results.filter(it => it).length;

    console.log(`${passed} passed, ${results.length - passed} failed`);
    process.exitCode = passed > 0 && passed === results.length ? 0 : 1;
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'view'));

process.exitCode = 1; // unless main gets to its end
main(scratch).finally(() => fs.rmSync(scratch, {recursive: true, force: true}));
