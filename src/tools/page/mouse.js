/* The mouse on a picture: pointing, scrubbing, panning and zooming. */
'use strict';
/* global Timeline, clamp */
/* exported listenToMouse, placeOf, scrub */

/* Where in a picture an event was. */
function placeOf(picture, event) {
    const box = picture.canvas.getBoundingClientRect();

    return {x: event.clientX - box.x, y: event.clientY - box.y};
}

function scrub(view, picture, x) {
    if (picture instanceof Timeline)
        view.goTo(clamp(picture.timeAt(x), view.from, view.to - 0.01));
}

function dragMouse(view, picture, event, last) {
    const {x, y} = placeOf(picture, event);

    if (!(picture instanceof Timeline))
        return;
    if (event.shiftKey || event.buttons !== 1)
        view.pan((last.x - x) / picture.width, picture.heap ? (y - last.y) / picture.height : 0);
    else
        scrub(view, picture, x);
}

function turnWheel(view, picture, event) {
    const turn = (event.deltaY || event.deltaX) / (event.deltaMode ? 6 : 200);
    const factor = 2 ** clamp(turn, -1, 1), {x, y} = placeOf(picture, event);

    event.preventDefault();
    if (picture instanceof Timeline)
        view.zoomOps(factor, picture.timeAt(x));
    if (picture.range)
        view.zoomBytes(factor, (picture.addressAt(x, y) - picture.range.low) / view.bytes);
}

function fillViewWith(view, piece) {
    if (!piece || piece.born === undefined)
        return;

    const margin = (piece.died - piece.born) / 4;

    view.showOps(piece.born - margin, piece.died + margin);
    view.showPieces([piece]);
}

function listenToMouse(view, picture, tip) {
    const {canvas} = picture;
    const on = (type, handler) => canvas.addEventListener(type, event => {
        if (event.pointerType !== 'touch')
            handler(event, placeOf(picture, event));
    }, {passive: false});
    let last; // where the mouse was

    on('pointerdown', (event, place) => {
        canvas.setPointerCapture(event.pointerId);
        last = place;
        dragMouse(view, picture, event, last);
    });
    on('pointermove', (event, place) => {
        if (event.buttons && last)
            dragMouse(view, picture, event, last);
        last = place;
        tip.mouse = picture.heap && {picture, x: event.clientX, y: event.clientY};
        view.changed(false);
    });
    on('pointerleave', () => {
        tip.mouse = undefined;
        view.changed(false);
    });
    if (picture.heap)
        on('dblclick', (event, {x, y}) => fillViewWith(view, picture.pieceAt(x, y)));
    if (picture.range || picture instanceof Timeline)
        on('wheel', event => turnWheel(view, picture, event));
}
