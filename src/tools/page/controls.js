/* The buttons, the slider and the keys. A button's id is the name of its action. */
'use strict';
/* global Colours */
/* exported listenToControls */

const PAN = 0.25; // of what is in sight

/* Letters are the same in either case. */
const KEYS = {
    'arrowleft': 'back',
    'arrowright': 'forward',
    'home': 'start',
    'end': 'finish',
    ' ': 'play',
    'g': 'growth',
    'p': 'peak',
    'f': 'failure',
    'c': 'cause',
    '+': 'in',
    '=': 'in',
    '-': 'out',
    '0': 'all',
    'w': 'up',
    'a': 'left',
    's': 'down',
    'd': 'right',
    'arrowup': 'above',
    'arrowdown': 'below',
    'n': 'nextHeap',
    'escape': 'unpick',
    't': 'theme',
};

function actionsOn(view, jumps, player) {
    const {trace} = view;

    return {
        back: event => view.jumpTo(view.t - (event.shiftKey ? 100 : 1)),
        forward: event => view.jumpTo(view.t + (event.shiftKey ? 100 : 1)),
        start: () => view.jumpTo(trace.first),
        finish: () => view.jumpTo(trace.end),
        play: () => player.toggle(),
        earlier: () => jumps.toGrowth(-1),
        later: () => jumps.toGrowth(1),
        growth: event => jumps.toGrowth(event.shiftKey ? -1 : 1),
        peak: () => view.jumpTo(trace.peak),
        failure: () => jumps.toFailure(),
        cause: () => jumps.toCause(),
        in: () => view.zoom(0.5),
        out: () => view.zoom(2),
        all: () => view.fit(),
        up: () => view.pan(0, PAN),
        down: () => view.pan(0, -PAN),
        left: () => view.pan(-PAN, 0),
        right: () => view.pan(PAN, 0),
        above: () => jumps.toPiece(1),
        below: () => jumps.toPiece(-1),
        nextHeap: () => jumps.toNextHeap(),
        unpick: () => view.goTo(view.t),
        theme() {
            document.documentElement.classList.toggle('dark');
            Colours.known.clear();
            view.changed(true);
        },
    };
}

function listenToControls(view, jumps, player, tip) {
    const actions = actionsOn(view, jumps, player), scrubber = document.getElementById('scrubber');

    Object.assign(scrubber, {min: view.trace.first, max: view.trace.end});
    scrubber.addEventListener('input', () => view.goTo(Number(scrubber.value)));

    /* Space presses what has the focus. So only what the keyboard reached may keep it. */
    document.addEventListener('click', event => {
        const control = event.target.closest('button, summary');

        if (control && event.detail)
            control.blur();
        if (control && actions[control.id])
            actions[control.id](event);
    });
    document.addEventListener('keydown', event => {
        const action = actions[KEYS[event.key.toLowerCase()]];

        if (!action || event.ctrlKey || event.metaKey || event.altKey)
            return;
        if (event.key === ' ' && event.target.matches('button, summary'))
            return;
        event.preventDefault();
        action(event);
        if (view.picked)
            tip.mouse = undefined;
    });
}
