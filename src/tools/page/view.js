/*
 * What is in sight: the ops from `from` to `to`, the cursor `t`, and `bytes` of addresses. Each
 * heap has its own range of that many, so that each can follow its own block.
 */
'use strict';
/* global clamp */
/* exported View */

const FEWEST_OPS = 8, FEWEST_BYTES = 128;

class View {
    /* Calls changed(moved) after each change; `moved` if more than the cursor has. */
    constructor(trace, heaps, changed) {
        Object.assign(this, {trace, heaps, changed, t: trace.peak, picked: undefined});
        this.ceiling = 1.02 * Math.max(1, ...heaps.map(it => it.top));
        this.ranges = heaps.map(() => ({low: 0, high: 0}));
        this.fit();
    }

    get ops() { return this.to - this.from; }

    rangeOf(heap) { return this.ranges[this.heaps.indexOf(heap)]; }

    /* The piece to keep in sight: the one that was picked, or else the op's block. */
    focusOf(heap) {
        const t = Math.min(this.t, heap.failure ? heap.failure.op : Infinity);

        if (this.picked && this.picked.heap === heap)
            return this.picked.piece;
        if (t <= this.trace.first)
            return undefined;
        return heap.madeAt(t) || heap.takenAt(t) || heap.victim;
    }

    /* A span keeps its middle if it must change its length, and is then pushed back inside. */
    showOps(from, to) {
        const {first, end} = this.trace, all = end + 1 - first;
        const ops = clamp(to - from, Math.min(FEWEST_OPS, all), all);

        this.from = clamp((from + to - ops) / 2, first, end + 1 - ops);
        this.to = this.from + ops;
        this.changed(true);
    }

    /* middleOf(range, heap) says where each range is to be. */
    showBytes(bytes, middleOf) {
        const middles = this.ranges.map((range, index) => middleOf(range, this.heaps[index]));

        this.bytes = clamp(bytes, Math.min(FEWEST_BYTES, this.ceiling), this.ceiling);
        this.ranges.forEach((range, index) => {
            range.low = clamp(middles[index] - this.bytes / 2, 0, this.ceiling - this.bytes);
            range.high = range.low + this.bytes;
        });
        this.changed(true);
    }

    /* All of the ops, and the addresses that blocks ever have. */
    fit() {
        let low = Infinity, high = 0;

        for (const block of this.heaps.flatMap(it => it.blocks)) {
            low = Math.min(low, block.low);
            high = Math.max(high, block.high);
        }
        if (!high)
            [low, high] = [0, this.ceiling];
        if (low < high / 4)
            low = 0;
        this.showOps(this.trace.first, this.trace.end + 1);
        this.showBytes(1.12 * (high - low), () => low + 0.54 * (high - low));
    }

    /* The pieces fill a third of the height. */
    showPieces(pieces) {
        const low = Math.min(...pieces.map(it => it.low));
        const high = Math.max(...pieces.map(it => it.high));

        this.showBytes(3 * (high - low), () => (low + high) / 2);
    }

    /* By shares of what is in sight. */
    pan(across, up) {
        this.showOps(this.from + across * this.ops, this.to + across * this.ops);
        this.showBytes(this.bytes, range => range.low + (0.5 + up) * this.bytes);
    }

    zoomOps(factor, t) { this.showOps(t + (this.from - t) * factor, t + (this.to - t) * factor); }

    /* What is this share of the way up the picture stays where it is. */
    zoomBytes(factor, share) {
        const offset = (share + (0.5 - share) * factor) * this.bytes;

        this.showBytes(this.bytes * factor, range => range.low + offset);
    }

    /* Zooms on the cursor, and on each heap's focus. */
    zoom(factor) {
        this.goTo(this.t, this.picked);
        this.zoomOps(factor, this.t + 0.5);
        this.showBytes(this.bytes * factor, (range, heap) => {
            const focus = this.focusOf(heap) || range;

            return (focus.low + focus.high) / 2;
        });
    }

    /* Brings each heap's focus into sight, if its middle is not. */
    follow() {
        const middleOf = it => (it.low + it.high) / 2;
        const lostIn = (range, heap) => {
            const focus = this.focusOf(heap);

            return focus && Math.abs(middleOf(focus) - middleOf(range)) > this.bytes / 2 && focus;
        };

        if (this.ranges.some((range, index) => lostIn(range, this.heaps[index])))
            this.showBytes(this.bytes, (range, heap) => middleOf(lostIn(range, heap) || range));
    }

    /* Moves the cursor. `picked` is a {heap, piece} to read there, if any. */
    goTo(t, picked) {
        this.t = clamp(Math.floor(t), this.trace.first, this.trace.end);
        this.picked = picked;
        if (this.t + 0.5 < this.from || this.t + 0.5 > this.to)
            this.showOps(this.t - this.ops / 2, this.t + this.ops / 2);
        this.changed(false);
    }

    jumpTo(t, picked) {
        this.goTo(t, picked);
        this.follow();
    }
}
