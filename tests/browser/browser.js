/*
 * A headless browser. chromium.js and firefox.js each add their protocol, and these:
 *
 *     resize(width, height)    press(key, shift)      point({x, y})    clickAt(point, clicks)
 *     shiftDrag(from, to)      wheel(point, delta)    touch(...paths), a list of points a finger
 */
'use strict';

const fs = require('fs'), os = require('os'), path = require('path');

const PATIENCE = 90000; // ms; only a browser that hangs takes this long, however busy the machine

class Browser {
    /* Close it even if this fails. */
    async open() {
        Object.assign(this, {waiting: new Map(), sent: 0, errors: []});
        this.profile = fs.mkdtempSync(path.join(os.tmpdir(), 'profile'));
        await this.start(this.profile);
        await this.resize(1366, 768);
    }

    /* Once the process is gone, all that waits for it fails. */
    watch(process) {
        this.process = process;
        this.ended = new Promise(resolve => process.on('exit', resolve).on('error', resolve));
        this.ended.then(why => {
            this.isGone = true;
            for (const id of [...this.waiting.keys()])
                this.answer(id, undefined, `the browser ended: ${why}`);
        });
    }

    /* Resolves when answer() is called with this id. */
    expect(id) {
        return new Promise((resolve, reject) => {
            const timer = setTimeout(() => this.answer(id, undefined, 'no answer'), PATIENCE);

            this.waiting.set(id, {resolve, reject, timer});
        });
    }

    answer(id, result, error) {
        const waiter = this.waiting.get(id);

        if (!waiter)
            return;
        this.waiting.delete(id);
        clearTimeout(waiter.timer);
        if (error)
            waiter.reject(new Error(error));
        else
            waiter.resolve(result);
    }

    async send(method, params = {}) {
        if (this.isGone)
            throw new Error('the browser has ended');
        this.write({id: ++this.sent, method, params});
        return this.expect(this.sent);
    }

    /* The expression's value, once the page has drawn what it was asked to. */
    async ask(expression) {
        const json = await this.evaluate(
            `new Promise(requestAnimationFrame).then(() => JSON.stringify([${expression}]))`);

        return JSON.parse(json)[0];
    }

    /* For what a browser does in its own time, such as scrolling. */
    async until(expression) {
        for (const start = Date.now(); !await this.ask(expression);)
            if (Date.now() - start > PATIENCE / 3)
                throw new Error(`it never came true that ${expression}`);
    }

    async load(file) {
        await this.navigate(`file://${file}`);
        await this.ask('0');
    }

    text(selector) {
        return this.ask(`document.querySelector(${JSON.stringify(selector)}).textContent`);
    }

    async click(id) {
        const box = await this.ask(`document.getElementById('${id}').getBoundingClientRect()`);

        await this.clickAt({x: box.x + box.width / 2, y: box.y + box.height / 2});
    }

    async screenshot() {
        await this.ask('0');
        return Buffer.from((await this.capture()).data, 'base64');
    }

    async close() {
        const timer = setTimeout(() => this.process.kill('SIGKILL'), PATIENCE / 3);

        await this.quit().catch(() => this.process.kill());
        await this.ended;
        clearTimeout(timer);
        fs.rmSync(this.profile, {recursive: true, force: true, maxRetries: 10});
    }
}

module.exports = Browser;
