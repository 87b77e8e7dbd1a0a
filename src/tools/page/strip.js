/*
 * A few blocks side by side, as the textbook draws them, with arrows for the free list:
 *
 *          .--------------------------------------v
 *     | tag | free 112 B | tag | tag | 3: 100 B | tag | free 224 B | tag |
 *     0x4                      0x74             0xe4
 */
'use strict';
/* global Colours, Picture, Words, clamp, holds, layOutRow, overlap, pathThrough, sizeOf */
/* exported Strip */

const BODY_TOP = 22, BODY_HEIGHT = 32, BODY_MIDDLE = BODY_TOP + BODY_HEIGHT / 2;
const LANES = [13, 9, 5, 1]; // the heights at which arrows run
const LEAST_LABELLED = 36; // pixels; only a header's worth of other heap is narrower
const MARGIN = 14; // at each end, for the sign that there is more

class Strip extends Picture {
    constructor(canvas, heap) {
        super(canvas);
        Object.assign(this, {heap, cells: [], arrows: []});
    }

    cellOf(piece) { return this.cells.find(it => it.piece === piece); }

    pieceAt(x) {
        const cell = this.cells.find(it => it.x <= x && x < it.x + it.width);

        return cell && cell.piece;
    }

    /* Draws a header and a footer, with the size in them if it fits. Returns what lies between. */
    tags({piece, x, width}, header, footer) {
        const size = String(sizeOf(piece)), wide = this.pen.measureText(size).width + 6;
        const each = width >= 2 * wide + 62 ? wide : 6;
        const left = header ? x + each : x, right = footer ? x + width - each : x + width;

        for (const [from, to] of [[x, left], [right, x + width]]) {
            this.fill('tag', from, BODY_TOP, to - from, BODY_HEIGHT);
            if (to > from && each === wide)
                this.text(size, (from + to) / 2, BODY_MIDDLE, 'center', 'on-small');
        }
        return [left, right];
    }

    /* Two lines, each with its choices. */
    caption(left, right, ink, ...lines) {
        if (right - left >= LEAST_LABELLED)
            lines.forEach((choices, line) =>
                              this.textIn(right - left - 2, choices, (left + right) / 2,
                                          BODY_MIDDLE - 7 + 14 * line, 'center', ink));
    }

    /* Ways to write a size, each shorter than the last. */
    sizes(bytes) {
        const rounded = Words.size(bytes);

        return [Words.brief(bytes), rounded, rounded.replace(/ (.)iB/, '$1')];
    }

    block(cell) {
        const block = cell.piece, size = block.end - block.start, spare = block.room - block.end;
        const [left, right] = this.tags(cell, block.start > block.low, block.high > block.room);
        const id = this.heap.trace.id[block.row], inside = right - left;
        const padding = spare ? clamp(inside * spare / (size + spare), 3, inside - 50) : 0;

        this.pen.fillStyle = Colours.payload(size);
        this.pen.fillRect(left, BODY_TOP, inside, BODY_HEIGHT);
        this.fill('padding', right - padding, BODY_TOP, padding, BODY_HEIGHT);
        this.caption(left, right - padding, Colours.onPayload(size), [`block ${id}`, `#${id}`],
                     this.sizes(size));
    }

    hole(cell) {
        const {header, footer} = this.heap.lists;

        this.fill('hole', cell.x, BODY_TOP, cell.width, BODY_HEIGHT);
        this.caption(...this.tags(cell, header, footer), 'ink', ['free'],
                     this.sizes(sizeOf(cell.piece)));
    }

    rest({piece, x, width}) {
        this.fill('rest', x, BODY_TOP, width, BODY_HEIGHT);
        this.caption(x, x + width, 'ink', ['other'], this.sizes(sizeOf(piece)));
    }

    gap({x, width}) { this.caption(x, x + width, 'faint', ['not'], ['mapped']); }

    triangle(...corners) {
        this.pen.fillStyle = Colours.of('link');
        this.pen.fill(pathThrough(corners));
    }

    /* The lowest lane that no arrow has between these points, or else the highest. */
    laneFor(from, to) {
        const span = {low: Math.min(from, to) - 4, high: Math.max(from, to) + 4};
        const lane = LANES.find(y => !this.arrows.some(it => it.lane === y && overlap(it, span)));

        return {...span, lane: lane || LANES[LANES.length - 1]};
    }

    /* A link to a block that is out of sight is a stub that points its way. */
    arrow(cell, target) {
        const {pen} = this, there = this.cells.find(it => holds(it.piece, target));
        const from = cell.x + cell.width / 2, way = target < cell.piece.low ? -1 : 1;
        const to = there ? there.x + 8 : from + 14 * way, route = this.laneFor(from, to);
        const y = route.lane;

        pen.beginPath();
        pen.moveTo(from, BODY_TOP);
        pen.arcTo(from, y, to, y, 4);
        if (there)
            pen.arcTo(to, y, to, BODY_TOP, 4);
        pen.lineTo(to, there ? BODY_TOP - 3 : y);
        Object.assign(pen, {strokeStyle: Colours.of('link'), lineWidth: 1.5});
        pen.stroke();
        if (there)
            this.triangle([to, BODY_TOP], [to - 4, BODY_TOP - 6], [to + 4, BODY_TOP - 6]);
        else
            this.triangle([to + 6 * way, y], [to, y - 4], [to, y + 4]);
        this.arrows.push({...route, from: cell.piece, to: there && there.piece});
    }

    /* Under each piece: its address, and whether a list starts there. */
    subtitles(moment) {
        const heads = moment.targets(this.heap.heads), y = BODY_TOP + BODY_HEIGHT + 9;

        for (const {piece, x, width} of this.cells) {
            const address = Words.hex(this.heap, piece.low);

            if (piece.kind === 'hole' && heads.includes(piece.low + this.heap.lists.header))
                this.textIn(width - 4, [`${address} head`], x, y, 'left', 'link');
            else if (width >= LEAST_LABELLED)
                this.textIn(width - 4, [address], x, y, 'left');
        }
    }

    /* A block that is gone is ringed where it lay, within the piece that has taken its place. */
    mark(kind, piece) {
        const cell = this.cellOf(piece);

        if (cell) {
            this.ring(kind, cell.x, BODY_TOP, cell.width, BODY_HEIGHT);
            return;
        }

        const home = this.cells.find(it => it.piece.kind !== 'block' && holds(it.piece, piece.low));

        if (home && home.piece.kind !== 'gap' && kind !== 'pointed') {
            const scale = home.width / sizeOf(home.piece);
            const high = Math.min(piece.high, home.piece.high);

            this.ring(kind, home.x + (piece.low - home.piece.low) * scale, BODY_TOP,
                      (high - piece.low) * scale, BODY_HEIGHT);
        }
    }

    layOut(moment, focus) {
        Object.assign(this, layOutRow(moment, focus, MARGIN, this.canvas.clientWidth - 2 * MARGIN));
    }

    draw(moment, marks) {
        const {cells, below, above} = this, width = this.canvas.clientWidth;

        this.clear();
        this.arrows = [];
        cells.forEach(it => this[it.piece.kind](it));
        for (const cell of cells.filter(it => it.piece.kind !== 'gap'))
            this.outline('ink', cell.x, BODY_TOP, cell.width, BODY_HEIGHT);
        for (const [kind, piece] of marks)
            if (piece.born <= moment.t)
                this.mark(kind, piece);
        for (const cell of cells)
            moment.targets(cell.piece.links).forEach(target => this.arrow(cell, target));
        this.subtitles(moment);
        if (below)
            this.text('\u2026', 0, BODY_MIDDLE, 'left');
        if (above)
            this.text('\u2026', width, BODY_MIDDLE, 'right');
    }
}
