/*
 * Fingers on a picture. A tap picks a piece. One finger scrubs if it goes sideways, and is left to
 * the browser, which scrolls, if it goes up or down. Two fingers pan and pinch.
 */
'use strict';
/* global Timeline, placeOf, scrub */
/* exported listenToTouch */

const TAP = 8; // pixels that a finger may move and still tap

/* The middle of two fingers, and how far apart they are. */
function gripOf([a, b]) {
    return {x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y) || 1};
}

function pinch(view, picture, before, after) {
    const factor = before.spread / after.spread;

    view.zoomOps(factor, picture.timeAt(before.x));
    if (picture.heap)
        view.zoomBytes(factor, 1 - (before.y - picture.top) / picture.height);
    view.pan((before.x - after.x) / picture.width,
             picture.heap ? (after.y - before.y) / picture.height : 0);
}

function tap(view, picture, {x, y}) {
    const piece = picture.heap && picture.pieceAt(x, y);

    scrub(view, picture, x);
    view.goTo(view.t, piece && {heap: picture.heap, piece});
}

function listenToTouch(view, picture, tip) {
    const {canvas} = picture, fingers = new Map();
    const on = (type, handler) => canvas.addEventListener(type, event => {
        if (event.pointerType === 'touch')
            handler(event.pointerId, placeOf(picture, event));
    });
    let start, gesture; // where the first finger came down; 'tap', 'scrub', 'scroll' or 'pinch'

    on('pointerdown', (finger, place) => {
        fingers.set(finger, place);
        start = place;
        gesture = fingers.size === 1 ? 'tap' : 'pinch';
        tip.mouse = undefined;
    });
    on('pointermove', (finger, place) => {
        if (!fingers.has(finger))
            return;

        const before = [...fingers.values()];
        const across = Math.abs(place.x - start.x), down = Math.abs(place.y - start.y);

        fingers.set(finger, place);
        if (gesture === 'tap' && Math.max(across, down) > TAP)
            gesture = across > down ? 'scrub' : 'scroll';
        if (gesture === 'scrub')
            scrub(view, picture, place.x);
        if (fingers.size === 2 && picture instanceof Timeline)
            pinch(view, picture, gripOf(before), gripOf([...fingers.values()]));
    });
    on('pointerup', (finger, place) => {
        if (fingers.delete(finger) && gesture === 'tap')
            tap(view, picture, place);
    });
    on('pointercancel', finger => fingers.delete(finger));

    /* Otherwise the browser would take two fingers that go up or down for a scroll. */
    canvas.addEventListener('touchmove', event => {
        if (event.touches.length > 1 && event.cancelable)
            event.preventDefault();
    }, {passive: false});
}
