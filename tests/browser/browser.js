/* Just enough of the DevTools protocol to work headless Chromium as a person would. */
'use strict';

const {spawn} = require('child_process');

const SHIFT = 8;

class Browser {
    static async open(profile) {
        const browser = new Browser(profile);
        const {targetId} = await browser.send('Target.createTarget', {url: 'about:blank'});

        browser.session =
            (await browser.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
        await browser.send('Page.enable');
        await browser.send('Runtime.enable');
        await browser.send('Emulation.setDeviceMetricsOverride',
                           {width: 1400, height: 860, deviceScaleFactor: 1, mobile: false});
        return browser;
    }

    constructor(profile) {
        const flags = [
            '--headless', '--no-sandbox', '--disable-gpu', '--disable-background-networking',
            '--disable-component-update', '--no-first-run', '--remote-debugging-pipe',
            `--user-data-dir=${profile}`
        ];
        let unread = '';

        Object.assign(this, {waiting: new Map(), sent: 0, errors: []});
        this.process =
            spawn('chromium', flags, {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
        this.process.stdio[4].setEncoding('utf8').on('data', chunk => {
            const messages = (unread + chunk).split('\0');

            unread = messages.pop();
            messages.forEach(message => this.receive(JSON.parse(message)));
        });
    }

    receive({id, method, params, result, error}) {
        if (method === 'Runtime.exceptionThrown')
            this.errors.push(params.exceptionDetails.exception.description);
        if (error)
            this.errors.push(error.message);
        if (this.waiting.has(id || method))
            this.waiting.get(id || method)(result);
    }

    send(method, params = {}) {
        const id = ++this.sent;

        this.process.stdio[3].write(
            `${JSON.stringify({id, method, params, sessionId: this.session})}\0`);
        return new Promise(resolve => this.waiting.set(id, resolve));
    }

    /* The expression's value, once the page has drawn what it was asked to. */
    async ask(expression) {
        const settled = `new Promise(requestAnimationFrame).then(() => (${expression}))`;
        const answer = await this.send(
            'Runtime.evaluate', {expression: settled, awaitPromise: true, returnByValue: true});

        if (answer.exceptionDetails)
            throw new Error(answer.exceptionDetails.exception.description);
        return answer.result.value;
    }

    async load(path) {
        const loaded = new Promise(resolve => this.waiting.set('Page.loadEventFired', resolve));

        await this.send('Page.navigate', {url: `file://${path}`});
        await loaded;
        await this.ask('0');
    }

    text(selector) {
        return this.ask(`document.querySelector(${JSON.stringify(selector)}).textContent`);
    }

    async press(key, shift = false) {
        for (const type of ['keyDown', 'keyUp'])
            await this.send('Input.dispatchKeyEvent', {type, key, modifiers: shift ? SHIFT : 0});
    }

    mouse(type, {x, y}, more = {}) {
        return this.send('Input.dispatchMouseEvent', {type, x, y, ...more});
    }

    async clickAt(point, clickCount = 1) {
        await this.mouse('mouseMoved', point);
        for (const type of ['mousePressed', 'mouseReleased'])
            await this.mouse(type, point, {button: 'left', clickCount});
    }

    async click(id) {
        const box =
            await this.ask(`document.getElementById('${id}').getBoundingClientRect().toJSON()`);

        await this.clickAt({x: box.x + box.width / 2, y: box.y + box.height / 2});
    }

    async screenshot() {
        await this.ask('0');
        return Buffer.from((await this.send('Page.captureScreenshot')).data, 'base64');
    }

    close() {
        this.session = undefined;
        this.send('Browser.close');
        return new Promise(resolve => this.process.on('exit', resolve));
    }
}

module.exports = Browser;
