/* Just enough of the DevTools protocol to work headless Chromium as a person would. */
'use strict';

const {spawn} = require('child_process');
const Browser = require('./browser');

const SHIFT = 8;

class Chromium extends Browser {
    async start(profile) {
        const flags = [
            '--headless', '--no-sandbox', '--disable-gpu', '--disable-background-networking',
            '--disable-component-update', '--no-first-run', '--remote-debugging-pipe',
            `--user-data-dir=${profile}`
        ];
        let unread = '';

        this.watch(
            spawn('chromium', flags, {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']}));
        this.process.stdio[4].setEncoding('utf8').on('data', chunk => {
            const messages = (unread + chunk).split('\0');

            unread = messages.pop();
            messages.forEach(message => this.receive(JSON.parse(message)));
        });

        const {targetId} = await this.send('Target.createTarget', {url: 'about:blank'});
        const attached = await this.send('Target.attachToTarget', {targetId, flatten: true});

        this.session = attached.sessionId;
        await this.send('Page.enable');
        await this.send('Runtime.enable');
    }

    write(message) {
        this.process.stdio[3].write(`${JSON.stringify({...message, sessionId: this.session})}\0`);
    }

    receive({id, method, params, result, error}) {
        if (method === 'Runtime.exceptionThrown')
            this.errors.push(params.exceptionDetails.exception.description);
        this.answer(id || method, result, error && error.message);
    }

    async evaluate(expression) {
        const answer = await this.send('Runtime.evaluate', {expression, awaitPromise: true});

        if (answer.exceptionDetails)
            throw new Error(answer.exceptionDetails.exception.description);
        return answer.result.value;
    }

    navigate(url) {
        return Promise.all([this.expect('Page.loadEventFired'), this.send('Page.navigate', {url})]);
    }

    resize(width, height) {
        return this.send('Emulation.setDeviceMetricsOverride',
                         {width, height, deviceScaleFactor: 1, mobile: false});
    }

    async press(key, shift = false) {
        const text = key.length === 1 ? key : undefined, modifiers = shift ? SHIFT : 0;
        const windowsVirtualKeyCode = {'Tab': 9, ' ': 32}[key];

        for (const type of ['keyDown', 'keyUp'])
            await this.send('Input.dispatchKeyEvent',
                            {type, key, text, modifiers, windowsVirtualKeyCode});
    }

    mouse(type, {x, y}, more = {}) {
        return this.send('Input.dispatchMouseEvent', {type, x, y, ...more});
    }

    point(point) { return this.mouse('mouseMoved', point); }

    async clickAt(point, clicks = 1) {
        await this.point(point);
        for (let clickCount = 1; clickCount <= clicks; clickCount++)
            for (const type of ['mousePressed', 'mouseReleased'])
                await this.mouse(type, point, {button: 'left', clickCount});
    }

    async shiftDrag(from, to) {
        const held = {button: 'left', buttons: 1, modifiers: SHIFT};

        await this.point(from);
        await this.mouse('mousePressed', from, held);
        await this.mouse('mouseMoved', to, held);
        await this.mouse('mouseReleased', to, {...held, buttons: 0});
    }

    wheel(point, deltaY) { return this.mouse('mouseWheel', point, {deltaX: 0, deltaY}); }

    async touch(...paths) {
        const send = (type, touchPoints) =>
            this.send('Input.dispatchTouchEvent', {type, touchPoints});

        for (let step = 0; step < paths[0].length; step++)
            await send(step ? 'touchMove' : 'touchStart',
                       paths.map((path, id) => ({id, ...path[step]})));
        await send('touchEnd', []);
    }

    capture() { return this.send('Page.captureScreenshot'); }

    quit() {
        this.session = undefined;
        return this.send('Browser.close');
    }
}

module.exports = Chromium;
