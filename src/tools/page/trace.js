/*
 * The ops, which all the allocators share.
 *
 * Time t is the moment after t ops. A block is known by the row of the op that returned it, and is
 * live from born[row] until, but not at, died[row].
 */
'use strict';
/* global Reader */
/* exported Trace, REALLOC, FREE */

const REALLOC = 2, FREE = 3;

class Trace {
    constructor(data) {
        const {length, first, end, count} = data;

        Object.assign(this, {name: data.trace, length, first, end, count});
        for (const column of ['kind', 'id', 'line', 'size', 'born', 'died', 'taken'])
            this[column] = new Float64Array(count);
        this.live = new Float64Array(end - first + 1); // payload, by time from `first`
        this.peak = first;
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
