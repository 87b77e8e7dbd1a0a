/* One heap at one time. After a failure, it stays as it last was. */
'use strict';
/* global byAddress, holds */
/* exported Moment */

class Moment {
    constructor(heap, t) {
        const last = Math.min(t, heap.end);

        Object.assign(this, {heap, t, size: heap.sizeAt(t), walked: heap.walkedAt(last)});
        this.stretches = heap.space.stretchesAt(last);
        this.blocks = heap.blockLives.at(last);
        this.holes = heap.holeLives.at(last);
        this.pieces = this.blocks.concat(this.walked ? this.holes : []).sort(byAddress);
        if (t <= heap.end + 1) {
            this.made = heap.madeAt(t);
            this.taken = heap.takenAt(t);
        }
    }

    /* The block that the op returned, or else the one that it freed. */
    get own() { return this.made || this.taken; }

    /* The piece in which the op's block is now: for a free, a hole. */
    get outcome() {
        return this.made || this.taken && this.pieces.find(it => holds(it, this.taken.start));
    }

    /* The payloads that a hole's links, or the heads, name now. */
    targets(changes = []) {
        const words = new Map();

        if (this.t > this.heap.lists.end)
            return [];
        for (const change of changes)
            if (change.t <= this.t)
                words.set(change.word, change.target);
        return [...words.values()].filter(it => it > 0);
    }
}
