/* The tooltip. It tells of the piece under the mouse, or else of the one that was picked. */
'use strict';
/* global Words, clamp */
/* exported Tip */

class Tip {
    constructor(element, panels) { Object.assign(this, {element, panels, mouse: undefined}); }

    /* Looked up again for every frame, since the picture changes under a mouse that is still. */
    get subject() {
        if (this.mouse) {
            const {picture, x, y} = this.mouse, box = picture.canvas.getBoundingClientRect();
            const piece = picture.pieceAt(x - box.x, y - box.y);

            return piece && {heap: picture.heap, piece, x, y};
        }

        const panel = this.panels.find(it => it.picked);

        if (!panel)
            return undefined;

        const box = panel.strip.canvas.getBoundingClientRect();
        const cell = panel.strip.cellOf(panel.picked) || {x: 0};

        return {
            heap: panel.heap,
            piece: panel.picked,
            x: box.x + cell.x,
            y: box.bottom - 16,
            panel
        };
    }

    show(subject) {
        const {element} = this, page = document.documentElement;
        const words = subject ? Words.piece(subject.heap, subject.piece) : '';

        element.hidden = !subject;
        if (element.textContent !== words)
            element.textContent = words;
        if (!subject)
            return;

        /* A phone has no room to cover, so there it goes between the strip and the sentences. */
        const isInFlow = Boolean(subject.panel) && matchMedia('(max-width: 760px)').matches;

        element.classList.toggle('in-flow', isInFlow);
        if (isInFlow && element.previousElementSibling !== subject.panel.strip.canvas)
            subject.panel.strip.canvas.after(element);

        const left = clamp(subject.x + 14, 0, page.clientWidth - element.offsetWidth - 4);
        const top = clamp(subject.y + 16, 0, page.clientHeight - element.offsetHeight - 4);

        element.style.transform = `translate(${left}px, ${top}px)`;
    }
}
