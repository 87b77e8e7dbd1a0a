/*
 * What one allocator made of the trace. It is made of pieces, each of which lies from `low` up to
 * `high`, and lasts from `born` until `died`. Those are positions; see space.js. A hole is a
 * free block. A block in use has more:
 *
 *     low      start     end       room     high
 *     | header | payload | padding | footer |
 */
'use strict';
/* global Lives, Reader, Space */
/* exported Heap, byAddress, overlap, holds, isThere, sizeOf */

const byAddress = (a, b) => a.low - b.low;
const overlap = (a, b) => a.low < b.high && b.low < a.high;
const holds = (piece, address) => piece.low <= address && address < piece.high;
const isThere = (piece, t) => piece.born <= t && t < piece.died;
const sizeOf = piece => piece.high - piece.low;

class Heap {
    constructor(trace, data) {
        const {name, verdict, utilization, failure, walks, layout, lists, reasons} = data;

        Object.assign(this,
                      {trace, name, verdict, utilization, failure, walks, layout, lists, reasons});
        this.readMoments(new Reader(data.moments));
        this.space = new Space(trace.first, this.sizes, data.mapStart, new Reader(data.mappings));
        this.readBlocks(new Reader(data.placements));
        this.readHoles(new Reader(data.holes));
        this.readLinks(new Reader(lists.changes));
        this.blocks = this.blockOfRow.filter(it => it).sort(byAddress);
        this.giveOwnPages();
        this.holes.sort(byAddress);
        this.blockLives = new Lives(this.blocks);
        this.holeLives = new Lives(this.holes);
        this.largestBetweenOps = this.sizes.reduce((a, b) => Math.max(a, b), 0);
        this.largest = Math.max(data.peak, this.largestBetweenOps);
        this.top = this.blocks.reduce((top, it) => Math.max(top, it.high), this.space.top);
        this.findCulprits();
    }

    sizeAt(t) { return this.sizes[Math.min(t, this.end) - this.trace.first] || 0; }

    /* Whether the holes at that time are exact. If not, they are those of an earlier walk. */
    walkedAt(t) { return this.walked[t - this.trace.first] === true; }

    /* The block that the op at time t returned, and the one that it gave up. */
    madeAt(t) { return t > this.trace.first ? this.blockOfRow[this.trace.rowAt(t)] : undefined; }

    takenAt(t) { return this.blockOfRow[this.trace.taken[this.trace.rowAt(t)]]; }

    /* Of blocks that overlap, the newest is the one that is found. */
    pieceAt(t, address) {
        const isIt = it => holds(it, address);
        const blocks = this.blockLives.at(t).filter(isIt).sort((a, b) => b.row - a.row);

        return blocks[0] || this.holeLives.at(t).find(isIt);
    }

    readMoments(reader) {
        Object.assign(this, {sizes: [], walked: [], growths: [], end: this.trace.first - 1});
        for (let code = 0; reader.more;) {
            code += reader.change();
            this.sizes.push(Math.floor(code / 2));
            this.walked.push(code % 2 === 1);
            this.end++;
            if (this.end > this.trace.first && this.sizeAt(this.end) > this.sizeAt(this.end - 1))
                this.growths.push(this.end);
        }
    }

    readBlocks(reader) {
        const trace = this.trace;

        this.blockOfRow = new Array(trace.count).fill(undefined);
        for (let row = 0; reader.more; row++) {
            if (!trace.size[row])
                continue;

            const start = this.space.position(reader.number() - 1), end = start + trace.size[row];
            const header = reader.number(); // one more than its size, or 0 if no walk saw it
            const low = header ? start - (header - 1) : start;
            const room = header ? end + reader.number() : end;
            const high = header ? room + reader.number() : room;
            const born = trace.born[row], died = Math.min(trace.died[row], this.end + 1);

            if (start >= 0)
                this.blockOfRow[row] =
                    {kind: 'block', row, born, died, low, start, end, room, high};
        }
    }

    /* Pages that came with a block, and never held another, are its header and its padding. */
    giveOwnPages() {
        const runs = new Map(this.space.runs.map(it => [`${it.born} ${it.low}`, it]));
        const pageOf = position => position - position % 4096;
        const during = (a, b) => a.born < b.died && b.born < a.died;

        this.blocks.forEach((block, index) => {
            const run = runs.get(`${block.born} ${pageOf(block.low)}`);

            if (!run || run.high < block.high || run.high - block.high >= 4096 ||
                block.died < run.died)
                return;
            for (const way of [-1, 1])
                for (let i = index + way; this.blocks[i] && overlap(this.blocks[i], run); i += way)
                    if (during(this.blocks[i], run))
                        return;
            if (sizeOf(block) < 4096 && this.holes.length) // its page may have a free block
                return;
            Object.assign(block, {low: run.low, room: run.high, high: run.high});
            this.hasOwnPages = true;
        });
    }

    readHoles(reader) {
        this.holes = [];
        for (let born = 0; reader.more;) {
            born += reader.change();

            const died = Math.min(born + (reader.number() || Infinity), this.end + 1);
            const low = this.space.position(reader.number()), high = low + reader.number();

            this.holes.push({kind: 'hole', born, died, low, high, links: undefined});
        }
    }

    /* The lists' heads, and each hole's links, are kept as their changes in the order of time. */
    readLinks(reader) {
        this.heads = [];
        for (let t = 0; reader.more;) {
            t += reader.change();

            const hole = this.holes[reader.number() - 1];
            const change = {t, word: reader.number(), target: this.space.position(reader.number())};

            if (hole && !hole.links)
                hole.links = [];
            (hole ? hole.links : this.heads).push(change);
        }
    }

    /* The block of the op that failed, and the one that was overlapped or damaged. */
    findCulprits() {
        const {trace, failure} = this;

        if (!failure || failure.op <= trace.first || failure.op > trace.end)
            return;

        const own = this.madeAt(failure.op) || this.takenAt(failure.op);

        this.victim = this.blockOfRow[failure.victim];
        if (own !== this.victim)
            this.culprit = own;
    }
}
