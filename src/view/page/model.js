/*
 * The data that page.c wrote, unpacked, and the questions that can be asked of it.
 *
 * Time t is the moment after t ops. A block is known by the row of the op that returned it, and is
 * live from born[row] until, but not at, died[row].
 */
'use strict';
/* exported Trace, Heap */

const FREE = 3;

class Reader {
    constructor(text) {
        this.text = text;
        this.at = 0;
    }

    get more() { return this.at < this.text.length; }

    number() {
        for (let value = 0, scale = 1;; scale *= 32) {
            const digit = Reader.digits[this.text.charCodeAt(this.at++)];

            value += digit % 32 * scale;
            if (!(digit >= 32))
                return value;
        }
    }

    change() {
        const value = this.number();

        return value % 2 ? -(value + 1) / 2 : value / 2;
    }
}

Reader.digits = new Uint8Array(128);
[...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+_'].forEach(
    (digit, value) => Reader.digits[digit.charCodeAt(0)] = value);

class Trace {
    constructor(data) {
        Object.assign(this,
                      {name: data.trace, first: data.first, end: data.end, count: data.count});
        for (const column of ['kind', 'id', 'line', 'size', 'born', 'died', 'taken'])
            this[column] = new Float64Array(data.count);
        this.live = new Float64Array(data.end - data.first + 1); // payload, by time from `first`
        this.peak = data.first;
        this.read(new Reader(data.rows));
    }

    /* The row of the op that ends at time t. */
    rowAt(t) { return this.count - 1 - (this.end - t); }

    liveAt(t) { return this.live[t - this.first]; }

    read(reader) {
        for (let row = 0, line = 0, id = 0, live = 0; row < this.count; row++) {
            const code = reader.number(), back = Math.floor(code / 4);
            const t = Math.max(this.first, this.end - (this.count - 1 - row));

            this.kind[row] = code % 4;
            this.line[row] = line += reader.change();
            this.id[row] = back ? this.id[row - back] : id += reader.change();
            this.size[row] = code % 4 === FREE ? 0 : reader.number();
            this.taken[row] = back ? row - back : -1;
            this.born[row] = t;
            this.died[row] = this.end + 1;
            if (back)
                this.died[row - back] = t;
            live += this.size[row] - (back ? this.size[row - back] : 0);
            this.live[t - this.first] = live;
            if (live > this.liveAt(this.peak))
                this.peak = t;
        }
    }
}

/* What one allocator made of the trace. */
class Heap {
    constructor(trace, data) {
        const {name, verdict, utilization, failure, walks, layout} = data;

        Object.assign(this, {trace, name, verdict, utilization, failure, walks, layout});
        this.end = Math.max(trace.first, Math.min(trace.end, data.done));
        for (const column of ['address', 'header', 'padding', 'footer'])
            this[column] = new Float64Array(trace.count);
        this.sizes = new Float64Array(this.end - trace.first + 1);
        this.blocks = []; // the rows that have a place, lowest first
        this.growths = [];
        this.readPlacements(new Reader(data.placements));
        this.readHoles(new Reader(data.holes));
        this.top = this.sizes.reduce((a, b) => Math.max(a, b), 1);
    }

    sizeAt(t) { return this.sizes[Math.min(t, this.end) - this.trace.first]; }

    readPlacements(reader) {
        const trace = this.trace;

        for (let row = 0, size = 0; reader.more; row++) {
            const growth = reader.change(), t = trace.born[row];

            this.sizes[t - trace.first] = size += growth;
            if (growth > 0 && t > trace.first)
                this.growths.push(t);
            if (!trace.size[row])
                continue;
            this.address[row] = reader.number() - 1;
            if (this.address[row] >= 0)
                this.blocks.push(row);

            const header = reader.number();

            if (header) {
                this.header[row] = header - 1;
                this.padding[row] = reader.number();
                this.footer[row] = reader.number();
            }
        }
        this.blocks.sort((a, b) => this.address[a] - this.address[b]);
    }

    readHoles(reader) {
        this.holes = [];
        for (let born = 0; reader.more;) {
            born += reader.change();

            const life = reader.number() || Infinity, low = reader.number();

            this.holes.push({
                born,
                died: Math.min(born + life, this.end + 1),
                low,
                high: low + reader.number()
            });
        }
    }

    isLive(row, t) { return this.trace.born[row] <= t && t < this.trace.died[row]; }

    low(row) { return this.address[row] - this.header[row]; }

    high(row) {
        return this.address[row] + this.trace.size[row] + this.padding[row] + this.footer[row];
    }

    blockAt(t, address) {
        return this.blocks.find(row => this.isLive(row, t) && this.low(row) <= address &&
                                       address < this.high(row));
    }

    holeAt(t, address) {
        return this.holes.find(it => it.born <= t && t < it.died && it.low <= address &&
                                     address < it.high);
    }

    /* The space between the blocks that are live at time t. A walk shows where blocks can start. */
    gapsAt(t) {
        const gaps = {total: 0, largest: 0, largestAt: 0};
        let edge = this.walks && this.blocks.length ? this.low(this.blocks[0]) : 0;
        const reach = next => {
            gaps.total += Math.max(0, next - edge);
            if (next - edge > gaps.largest)
                Object.assign(gaps, {largest: next - edge, largestAt: edge});
        };

        for (const row of this.blocks) {
            if (this.isLive(row, t)) {
                reach(this.low(row));
                edge = Math.max(edge, this.high(row));
            }
        }
        reach(this.sizeAt(t));
        return gaps;
    }

    /* The blocks that the failure involves: the op's own, the one it took, and the one it hit. */
    get culprits() {
        const {trace, failure} = this;

        if (!failure || failure.op <= trace.first || failure.op > trace.end)
            return [];

        const row = trace.rowAt(failure.op);

        return [...new Set([row, trace.taken[row], failure.victim])].filter(
            it => this.blocks.includes(it));
    }
}
