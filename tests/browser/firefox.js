/* Just enough of WebDriver BiDi to work headless Firefox as a person would. */
'use strict';

const fs = require('fs'), {spawn} = require('child_process');
const Browser = require('./browser'), connect = require('./socket');

const KEY_CODES = {
    Tab: '\ue004',
    Shift: '\ue008',
    Escape: '\ue00c',
    End: '\ue010',
    Home: '\ue011',
    ArrowLeft: '\ue012',
    ArrowUp: '\ue013',
    ArrowRight: '\ue014',
    ArrowDown: '\ue015',
};

/* It looks up no names, and so calls nobody. It sends touch events as on a touch screen. */
const PREFERENCES = `user_pref("network.dns.disabled", true);
user_pref("dom.w3c_touch_events.enabled", 1);
`;

const DOWN = {
    type: 'pointerDown',
    button: 0
},
      UP = {
          type: 'pointerUp',
          button: 0
      };
const moveTo = ({x, y}) => ({type: 'pointerMove', x: Math.round(x), y: Math.round(y)});
const key = (type, name) => ({type, value: KEY_CODES[name] || name});

class Firefox extends Browser {
    async start(profile) {
        const flags = ['--headless', '--no-remote', '--remote-debugging-port=0', '--profile'];
        let said = '';

        fs.writeFileSync(`${profile}/user.js`, PREFERENCES);
        this.watch(
            spawn('firefox-esr', [...flags, profile],
                  {stdio: ['ignore', 'ignore', 'pipe'], env: {...process.env, HOME: profile}}));
        this.process.stderr.on('data', chunk => {
            const found = (said += chunk).match(/listening on (ws:\S+)\n/);

            if (found)
                this.answer('address', found[1]);
        });
        this.sendText = await connect(`${await this.expect('address')}/session`,
                                      text => this.receive(JSON.parse(text)));
        await this.send('session.new', {capabilities: {}});
        await this.send('session.subscribe', {events: ['log.entryAdded']});
        this.context = (await this.send('browsingContext.create', {type: 'tab'})).context;
    }

    write(message) { this.sendText(JSON.stringify(message)); }

    receive({id, method, params, result, message}) {
        if (method === 'log.entryAdded' && params.level === 'error')
            this.errors.push(params.text);
        this.answer(id, result, message);
    }

    tell(method, params) { return this.send(method, {context: this.context, ...params}); }

    async evaluate(expression) {
        const answer = await this.send(
            'script.evaluate', {expression, target: {context: this.context}, awaitPromise: true});

        if (answer.exceptionDetails)
            throw new Error(answer.exceptionDetails.text);
        return answer.result.value;
    }

    navigate(url) { return this.tell('browsingContext.navigate', {url, wait: 'complete'}); }

    resize(width, height) {
        return this.tell('browsingContext.setViewport', {viewport: {width, height}});
    }

    perform(...actions) { return this.tell('input.performActions', {actions}); }

    keys(...actions) { return this.perform({type: 'key', id: 'keys', actions}); }

    mouse(...actions) { return this.perform({type: 'pointer', id: 'mouse', actions}); }

    press(name, shift = false) {
        const stroke = [key('keyDown', name), key('keyUp', name)];

        if (shift)
            return this.keys(key('keyDown', 'Shift'), ...stroke, key('keyUp', 'Shift'));
        return this.keys(...stroke);
    }

    point(point) { return this.mouse(moveTo(point)); }

    clickAt(point, clicks = 1) {
        return this.mouse(moveTo(point), ...Array(clicks).fill([DOWN, UP]).flat());
    }

    async shiftDrag(from, to) {
        await this.keys(key('keyDown', 'Shift'));
        await this.mouse(moveTo(from), DOWN, moveTo(to), UP);
        await this.keys(key('keyUp', 'Shift'));
    }

    wheel(point, deltaY) {
        const scroll = {...moveTo(point), type: 'scroll', deltaX: 0, deltaY};

        return this.perform({type: 'wheel', id: 'wheel', actions: [scroll]});
    }

    touch(...paths) {
        return this.perform(...paths.map(([first, ...rest], finger) => ({
                                             type: 'pointer',
                                             id: `finger ${finger}`,
                                             parameters: {pointerType: 'touch'},
                                             actions: [moveTo(first), DOWN, ...rest.map(moveTo), UP]
                                         })));
    }

    capture() { return this.tell('browsingContext.captureScreenshot'); }

    quit() { return this.send('browser.close'); }
}

module.exports = Firefox;
