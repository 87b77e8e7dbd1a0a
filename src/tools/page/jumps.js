/* The places worth going to: bursts of growth, failures and their causes, and the next block. */
'use strict';
/* global clamp, overlap, sizeOf */
/* exported Jumps */

class Jumps {
    constructor(view, panels) {
        Object.assign(this, {view, panels, reading: 0});
        this.growths = view.heaps.flatMap(it => it.growths).sort((a, b) => a - b);
        this.failed = view.heaps.filter(it => it.failure && it.failure.op <= view.trace.end);
        this.causes = this.failed.filter(it => it.failure.cause)
                          .map(it => it.failure.cause.op)
                          .filter(op => op >= view.trace.first && op <= view.trace.end);
    }

    /*
     * The first growth of each burst. A burst ends at a pause of a hundredth of the ops in sight,
     * or once it has lasted a tenth of them. So zooming in tells its growths apart.
     */
    get bursts() {
        const {ops} = this.view, starts = [];
        let start = -Infinity, last = -Infinity;

        for (const t of this.growths) {
            if (t - last > ops / 100 || t - start > ops / 10) {
                start = t;
                starts.push(t);
            }
            last = t;
        }
        return starts;
    }

    toGrowth(direction) {
        const {view, bursts} = this;
        const t =
            direction > 0 ? bursts.find(it => it > view.t) : bursts.filter(it => it < view.t).pop();

        if (t !== undefined)
            view.jumpTo(t);
    }

    /* The first of the times after the cursor, or else the first of all. */
    nextOf(times) {
        const later = times.filter(it => it > this.view.t);

        return Math.min(...(later.length ? later : times));
    }

    toFailure(op = this.nextOf(this.failed.map(it => it.failure.op))) {
        const {view} = this, heap = this.failed.find(it => it.failure.op === op);

        if (!heap)
            return;

        const blocks = [heap.culprit, heap.victim].filter(it => it);

        /* Two that overlap meet within the smaller, which the larger would dwarf. */
        if (blocks.length === 2 && overlap(...blocks))
            blocks.sort((a, b) => sizeOf(a) - sizeOf(b)).pop();
        view.showOps(op - 50, op + 2);
        if (blocks.length)
            view.showPieces(blocks);
        view.jumpTo(op);
    }

    toCause() {
        if (this.causes.length)
            this.view.jumpTo(this.nextOf(this.causes));
    }

    /* Picks the piece above or below the picked one. The first to be picked is the op's. */
    toPiece(direction) {
        const {view} = this;
        const panel = this.panels.find(it => it.picked) || this.panels[this.reading];
        const {pieces, outcome} = panel.moment;
        const from = panel.picked || outcome, step = panel.picked ? direction : 0;
        const piece = pieces[clamp(pieces.indexOf(from) + step, 0, pieces.length - 1)];

        if (piece)
            view.jumpTo(view.t, {heap: panel.heap, piece});
    }

    /* Goes on reading in the next allocator's heap. */
    toNextHeap() {
        this.reading = (this.reading + 1) % this.panels.length;
        this.view.goTo(this.view.t);
        this.toPiece(0);
    }
}
