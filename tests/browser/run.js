/*
 * Usage: node view_test.js DRIVER
 *
 * bump.c puts each payload 16 bytes after the last block's end, so every address here is by hand:
 * block 0 at 0x10, block 1 at 0x90, and block 2 at 0x170.
 */
'use strict';

const assert = require('assert'), fs = require('fs'), os = require('os'), path = require('path');
const {spawnSync} = require('child_process');
const Browser = require('./browser');

const driver = path.resolve(process.argv[2]), bump = path.join(__dirname, '../submissions/bump.c');
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'view'));
let browser;

async function open(flags, {name = 't.rep', status = 0} = {}) {
    const env = {...process.env, XDG_CACHE_HOME: scratch};

    fs.writeFileSync(path.join(scratch, name), 'a 0 100\na 1 200\nf 0\na 2 300\nf 1\nf 2\n');

    const run =
        spawnSync(driver, ['view', '-f', name, '-o', 'page.html', ...flags], {cwd: scratch, env});

    assert.strictEqual(run.status, status, run.stderr.toString());
    await browser.load(path.join(scratch, 'page.html'));
}

async function says(selector, pattern) { assert.match(await browser.text(selector), pattern); }

/* Where a moment and an address are on the screen. */
function spot(t, address) {
    return browser.ask(
        `(box => ({x: box.x + panels[0].x(${t} + 0.5), y: box.y + panels[0].y(${address})}))(
        panels[0].canvas.getBoundingClientRect())`);
}

function pixel(t, address) {
    return browser.ask(`[...panels[0].pen.getImageData(panels[0].x(${t} + 0.9), panels[0].y(${
        address}), 1, 1).data].slice(0, 3)`);
}

const tests = {
    async 'it opens at the peak, and keys step through the ops'() {
        await open(['--mm', bump]);
        await says('#op', /^op 4 of 6 \| line 4: a 2 300 \| live 500 bytes/);
        await browser.press('ArrowLeft');
        await says('#op', /op 3 .* f 0 \| live 200 bytes/);
        await browser.press('End');
        await says('#op', /op 6 /);
    },
    async 'the mouse scrubs, steps and plays'() {
        await open(['--mm', bump]);
        await browser.clickAt(await spot(2, 600));
        await says('#op', /op 2 /);
        await browser.click('forward');
        await says('#op', /op 3 /);
        await browser.click('play');
        await browser.ask('new Promise(done => setInterval(() => frame.playing || done(), 20))');
        await says('#op', /op 6 /);
    },
    async 'pointing names a block, and a double click zooms to it'() {
        await open(['--mm', bump]);
        await browser.mouse('mouseMoved', await spot(3, 200));
        await says('#tip',
                   /^block 1: 200 bytes at heap\+0x90\nallocated at line 2\nfreed at line 5$/);
        await browser.mouse('mouseWheel', await spot(3, 200), {deltaX: 0, deltaY: -400});
        await browser.ask('new Promise(done => setTimeout(done, 200))');
        assert(await browser.ask('view.high - view.low < 400 && view.low < 200'));
        await browser.press('0');
        await browser.clickAt(await spot(1, 50), 2);
        assert.strictEqual(await browser.ask('view.high - view.low'), 300);
    },
    async 'it says why the heap grew'() {
        await open(['--mm', bump]);
        await says('.why', /op 4 the heap grew by 320 bytes.* for 300 bytes/);
        await says('.why', /: 152 bytes. Largest gap: 144 bytes. Not enough/);
        await browser.press('G', true);
        await says('.why', /op 2 the heap grew by 224 bytes/);
    },
    async 'a walk adds headers, padding and free blocks'() {
        await open(['--mm', 'implicit', '--grow', '0', '--footers', 'all']);
        await browser.mouse('mouseMoved', await spot(2, 60));
        await says('#tip', /header 4, padding 4, footer 4/);
        await browser.mouse('mouseMoved', await spot(3, 60));
        await says('#tip', /^free block: 112 bytes/);
        assert.deepStrictEqual(await pixel(3, 60), [0xf6, 0xee, 0xd3]);
        await browser.press('t');
        assert.deepStrictEqual(await pixel(3, 60), [0x3a, 0x36, 0x26]);
    },
    async 'two allocators share a window of the timeline'() {
        await open(['--mm', `${bump},tlsf`, '--ops', '3:5']);
        await browser.press('Home');
        await says('#op', /^op 2 of 5 \| the start \| live 300 bytes/);
        await says('section + section h2', /^tlsf/);
        await browser.mouse('mouseMoved', await spot(3, 200));
        await says('#tip', /block 1: 200 bytes at heap\+0x90/);
    },
    async 'a failure opens at its op, with its blocks marked'() {
        await open(['--mm', bump, '--define', 'ON_MALLOC=if (calls == 2) p -= 32'], {status: 1});
        await says('#op', /^op 2 /);
        await says('pre', /overlaps a live one/);
        assert.deepStrictEqual(await browser.ask('panels[0].culprits.map(row => trace.id[row])'),
                               [1, 0]);
    },
    async 'a file name stays text'() {
        const name = '<!--<script><img src=x onerror=alert(1)>".rep';

        await open(['--mm', bump], {name});
        assert.strictEqual(await browser.text('h1'), name);
    },
};

async function main() {
    let failed = 0;

    browser = await Browser.open(path.join(scratch, 'profile'));
    for (const [name, test] of Object.entries(tests)) {
        const error = await test().then(() => browser.errors.splice(0).join('\n'), it => it.stack);

        failed += !!error;
        console.log(error ? `FAIL  view: ${name}\n${error}` : `ok    view: ${name}`);
    }
    console.log(`${Object.keys(tests).length - failed} passed, ${failed} failed`);
    await browser.close();
    fs.rmSync(scratch, {recursive: true, force: true, maxRetries: 5});
    process.exitCode = failed ? 1 : 0;
}

process.exitCode = 1; // unless main gets to its end
main();
