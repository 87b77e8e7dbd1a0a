/*
 * The addresses that are heap: those below the break, and runs of mapped pages.
 *
 * The place for pages may lie far above the break. So all is drawn at a position, which is its
 * address, except that the pages are moved down to just above the highest that the break gets.
 */
'use strict';
/* global byAddress, holds, isThere */
/* exported Space */

const PAGE = 4096;

class Space {
    /* `sizes` are the whole heap's, for each time from `first`. */
    constructor(first, sizes, mapStart, mappings) {
        Object.assign(this, {first, mapStart, runs: [], end: first + sizes.length - 1});
        this.breaks = this.read(mappings).map((mapped, i) => sizes[i] - mapped);

        const breakTop = this.breaks.reduce((a, b) => Math.max(a, b), 0);
        const mapTop = this.runs.reduce((top, it) => Math.max(top, it.high), mapStart);
        const room = breakTop + (breakTop + mapTop - mapStart) / 12;

        /* The position of the first page, and how far that was moved. */
        this.base = Math.min(mapStart, Math.ceil(room / PAGE) * PAGE);
        this.shift = this.runs.length ? mapStart - this.base : 0;
        this.top = this.runs.length ? mapTop - this.shift : breakTop;
        this.runs = this.runs.filter(it => it.born < it.died).sort(byAddress);
        for (const run of this.runs)
            Object.assign(run, {low: run.low - this.shift, high: run.high - this.shift});
    }

    /* Or -1, for an address in the stretch that was left out. */
    position(address) {
        if (!this.shift || address < this.base)
            return address;
        return address < this.mapStart ? -1 : address - this.shift;
    }

    address(position) { return position < this.base ? position : position + this.shift; }

    breakAt(t) { return this.breaks[t - this.first] || 0; }

    covers(t, position) {
        return position < this.breakAt(t) ||
               this.runs.some(it => holds(it, position) && isThere(it, t));
    }

    /* All that is heap at a time, in order, with neighbours joined. */
    stretchesAt(t) {
        const stretches = this.breakAt(t) ? [{low: 0, high: this.breakAt(t)}] : [];

        for (const {low, high} of this.runs.filter(it => isThere(it, t))) {
            const last = stretches[stretches.length - 1];

            if (last && last.high === low)
                last.high = high;
            else
                stretches.push({low, high});
        }
        return stretches;
    }

    /* Makes the runs, and returns the bytes that are mapped at each time. */
    read(reader) {
        const open = [], mapped = [];
        let bytes = 0;

        for (let t = 0; reader.more;) {
            t += reader.change();

            const low = reader.number(), code = reader.number(), high = low + Math.floor(code / 2);

            while (mapped.length < Math.min(t, this.end + 1) - this.first)
                mapped.push(bytes);
            bytes -= this.unmap(open, t, low, high);
            if (code % 2) {
                open.splice(Space.firstPast(open, low), 0, this.newRun(t, low, high));
                bytes += high - low;
            }
        }
        while (mapped.length <= this.end - this.first)
            mapped.push(bytes);
        return mapped;
    }

    newRun(born, low, high) {
        this.runs.push({born, died: this.end + 1, low, high});
        return this.runs[this.runs.length - 1];
    }

    /* Ends the open runs that lie between the addresses, but for what sticks out of them. */
    unmap(open, t, low, high) {
        const first = Space.firstPast(open, low), kept = [];
        let end = first, bytes = 0;

        for (; end < open.length && open[end].low < high; end++) {
            const run = open[end];

            run.died = t;
            bytes += Math.min(run.high, high) - Math.max(run.low, low);
            if (run.low < low)
                kept.push(this.newRun(t, run.low, low));
            if (run.high > high)
                kept.push(this.newRun(t, high, run.high));
        }
        open.splice(first, end - first, ...kept);
        return bytes;
    }

    /* The index of the first of these ordered runs that ends past an address. */
    static firstPast(runs, address) {
        let low = 0, high = runs.length;

        while (low < high) {
            const middle = Math.floor((low + high) / 2);

            if (runs[middle].high > address)
                high = middle;
            else
                low = middle + 1;
        }
        return low;
    }
}
