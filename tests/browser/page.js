/* A page of `mdriver view` in a browser, and the questions that the tests ask of it. */
'use strict';

const assert = require('assert'), fs = require('fs'), path = require('path');
const {spawnSync} = require('child_process');

const ROOT = path.join(__dirname, '../..');
const files = new Map(); // each sample's page is made once, for both browsers

class Page {
    constructor(browser, driver, scratch) { Object.assign(this, {browser, driver, scratch}); }

    /* A sample has `flags`, and either `ops` or the name of a `trace` in traces/. */
    make({flags, ops, trace, name = 't.rep', status = 0}) {
        const {scratch} = this, file = path.join(scratch, `${files.size}.html`);
        const input = path.join(ops ? scratch : `${ROOT}/traces`, ops ? name : trace);

        if (ops)
            fs.writeFileSync(input, `${ops.join('\n')}\n`);

        const run = spawnSync(this.driver, ['view', '-f', input, '-o', file, ...flags],
                              {cwd: ROOT, env: {...process.env, XDG_CACHE_HOME: scratch}});

        assert.strictEqual(run.status, status, run.stderr.toString());
        return file;
    }

    /* With the mouse out of the way, in a corner. */
    async open(sample, width = 1366, height = 768) {
        if (!files.has(sample))
            files.set(sample, this.make(sample));
        await this.browser.point({x: 1, y: 1});
        await this.browser.resize(width, height);
        await this.browser.load(files.get(sample));
    }

    async says(selector, pattern) { assert.match(await this.browser.text(selector), pattern); }

    async is(expression, value) {
        assert.deepStrictEqual(await this.browser.ask(expression), value);
    }

    async holds(expression) { assert(await this.browser.ask(expression), expression); }

    goTo(t) { return this.browser.ask(`view.jumpTo(${t})`); }

    /* Where a moment and an address are on the screen, in the first plot. */
    spot(t, address) {
        return this.browser.ask(`(({plot}, box = plot.canvas.getBoundingClientRect()) =>
            ({x: box.x + plot.x(${t} + 0.5), y: box.y + plot.y(${address})}))(panels[0])`);
    }

    /* The same for the middle of the first strip's cell that starts at an address. */
    cell(low) {
        return this.browser.ask(`(({strip}, box = strip.canvas.getBoundingClientRect(),
                                   cell = strip.cells.find(it => it.piece.low === ${low})) =>
            ({x: box.x + cell.x + cell.width / 2, y: box.y + BODY_MIDDLE}))(panels[0])`);
    }

    /* The colour of the first plot there, as #rrggbb. */
    async pixel(t, address) {
        const bytes = await this.browser.ask(`(({plot}) =>
            [...plot.pen.getImageData(plot.x(${t}), plot.y(${address}), 1, 1).data])(panels[0])`);

        return `#${Buffer.from(bytes.slice(0, 3)).toString('hex')}`;
    }

    /* Whether a picture, such as "panels[0].strip", has a pixel of the style sheet's colour. */
    hasColour(picture, name) {
        return this.browser.ask(`(({pen, canvas}, wanted) => pen
            .getImageData(0, 0, canvas.width, canvas.height).data
            .some((_, at, all) => at % 4 === 0 && all[at + 3] > 100 &&
                                  wanted.every((it, i) => Math.abs(all[at + i] - it) < 6))
        )(${picture}, Colours.channels('${name}'))`);
    }

    /* All that a picture writes when it is drawn afresh. */
    labels(picture) {
        return this.browser.ask(`(({pen}, written = []) => {
            pen.fillText = words => written.push(words);
            requestFrame(true);
            render();
            delete pen.fillText;
            requestFrame(true);
            return written;
        })(${picture})`);
    }

    /* A strip's cells, as "hole 112", leaving out what is no block. */
    async row(panel) {
        const cells = await this.browser.ask(
            `panels[${panel}].strip.cells.map(it => it.piece.kind + ' ' + sizeOf(it.piece))`);

        return cells.filter(it => !it.startsWith('rest'));
    }
}

module.exports = Page;
