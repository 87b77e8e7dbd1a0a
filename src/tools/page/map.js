/* The addresses in sight, at the cursor, wrapped into rows from the bottom up. */
'use strict';
/* global Picture, Raster, clamp, isThere, overlap, pathThrough, sizeOf, toCanvas */
/* exported HeapMap */

const ROW = 7; // pixels

class HeapMap extends Picture {
    constructor(canvas, view, heap) {
        super(canvas);
        Object.assign(this, {view, heap, range: view.rangeOf(heap)});
    }

    /* How many pixels along the rows an address is. */
    cell(address) { return (address - this.range.low) / this.view.bytes * this.cells; }

    rowTop(row) { return this.bottom - (row + 1) * ROW + 1; }

    addressAt(x, y) {
        const cell = Math.floor((this.bottom - y) / ROW) * this.width + x;

        return this.range.low + cell / this.cells * this.view.bytes;
    }

    pieceAt(x, y) {
        if (y > this.bottom || y < this.rowTop(this.rows - 1))
            return undefined;
        return this.heap.pieceAt(Math.min(this.view.t, this.heap.end), this.addressAt(x, y));
    }

    paintPieces(moment) {
        const {width, rows} = this, raster = new Raster(this.cells, 1);
        const add = (layer, low, high, weight) =>
            raster.add(layer, this.cell(low), this.cell(high), 0, 1, weight);

        moment.holes.forEach(it => add(raster.hole, it.low, it.high, 1));
        moment.blocks.forEach(it => raster.addBlock(it, add));
        moment.stretches.forEach(it => add(raster.heap, it.low, it.high, 1));

        const map = toCanvas(raster.pixels(), width, rows);

        for (let row = 0; row < rows; row++)
            this.pen.drawImage(map, 0, row, width, 1, 0, this.rowTop(row), width, ROW - 1);
    }

    /* A line at each end of a free block that is long enough to have ends. */
    edge(hole) {
        if (sizeOf(hole) / this.view.bytes * this.cells < 4)
            return;
        for (const cell of [this.cell(hole.low), this.cell(hole.high) - 1])
            if (cell >= 0 && cell < this.cells)
                this.fill('edge', Math.floor(cell % this.width),
                          this.rowTop(Math.floor(cell / this.width)), 1, ROW - 1);
    }

    mark(kind, piece) {
        const {width} = this;
        const [first, last] =
            [piece.low, piece.high].map(it => clamp(this.cell(it), 0, this.cells - 0.01));
        const [bottom, top] = [first, last].map(it => this.rowTop(Math.floor(it / width)));
        const start = first % width, end = last % width;

        if (bottom === top) {
            this.ring(kind, start, top, end - start, ROW - 1);
            return;
        }
        this.ringAlong(kind, pathThrough([
                           [start, bottom + ROW], [width, bottom + ROW], [width, top + ROW],
                           [end, top + ROW], [end, top], [0, top], [0, bottom], [start, bottom]
                       ]));
    }

    layOut() {
        this.width = this.canvas.clientWidth;
        this.bottom = this.canvas.clientHeight - 6;
        this.rows = Math.floor((this.bottom - 6) / ROW);
        this.cells = this.rows * this.width;
    }

    draw(moment, marks) {
        this.clear();
        if (this.cells <= 0)
            return;
        this.paintPieces(moment);
        moment.holes.forEach(it => this.edge(it));
        for (const [kind, piece] of marks)
            if (isThere(piece, moment.t) && overlap(piece, this.range))
                this.mark(kind, piece);
    }
}
