/* Chooses the pieces that the strip has room for, and gives each a place: its cell. */
'use strict';
/* global holds, overlap, sizeOf */
/* exported layOutRow */

const LEAST_WIDTH = {
    block: 70,
    hole: 70,
    gap: 56,
    rest: 12
};

/* Of other heap, only what is too large for a header needs room for a label. */
const leastWidthOf = piece =>
    LEAST_WIDTH[piece.kind === 'rest' && sizeOf(piece) > 64 ? 'gap' : piece.kind];

/* What lies between two positions where there is no block: other heap, and gaps that are none. */
function fillers(moment, low, high) {
    const found = [];
    let edge = low;
    const reach = (kind, end) => {
        if (end > edge)
            found.push({kind, low: edge, high: end});
        edge = Math.max(edge, end);
    };

    for (const stretch of moment.stretches.filter(it => overlap(it, {low, high}))) {
        reach('gap', stretch.low);
        reach('rest', Math.min(stretch.high, high));
    }
    reach('gap', high);
    return found;
}

/* The pieces from number `first` up to `end`, with all that lies between them. */
function withFillers(moment, first, end) {
    const {pieces, stretches} = moment, row = [];
    let edge = first > 0 ? pieces[first].low : 0;

    for (const piece of pieces.slice(first, end)) {
        row.push(...fillers(moment, edge, piece.low), piece);
        edge = Math.max(edge, piece.high);
    }
    if (end >= pieces.length && stretches.length)
        row.push(...fillers(moment, edge, stretches[stretches.length - 1].high));
    return row;
}

/* As many as fit, of the focus and its neighbours. */
function nearest(row, focus, width) {
    let middle = row.indexOf(focus);

    if (middle < 0)
        middle = Math.max(0, row.findIndex(it => holds(it, focus.low) || it.low > focus.low));

    let first = middle, end = middle, room = width;

    while (first > 0 || end < row.length) {
        const goesUp = first === 0 || (end < row.length && end - middle <= middle - first);

        room -= leastWidthOf(row[goesUp ? end : first - 1]);
        if (room < 0)
            break;
        if (goesUp)
            end++;
        else
            first--;
    }
    return row.slice(first, end);
}

/* The free end of the heap, or its tables, could crowd out the blocks if they were to scale. */
function weightsOf(row) {
    const blocks = row.filter(it => it.kind === 'block');

    if (!blocks.length)
        return row.map(sizeOf);

    const end = blocks[blocks.length - 1].high;
    const most = (end - row.find(it => it.born !== undefined).low) / 4;
    const isLimited = piece => piece.born === undefined || piece.low >= end;

    return row.map(it => isLimited(it) ? Math.min(sizeOf(it), most) : sizeOf(it));
}

/* Widths follow sizes, but each piece has room for its label. The scale is found by halving. */
function widthsOf(row, width) {
    const weights = weightsOf(row);
    const at = scale => row.map((it, i) => Math.max(leastWidthOf(it), weights[i] * scale));
    let low = 0, high = width;

    for (let step = 0; step < 50; step++) {
        const scale = (low + high) / 2;

        if (at(scale).reduce((a, b) => a + b, 0) > width)
            high = scale;
        else
            low = scale;
    }
    return at(low);
}

/* Returns the cells, and how many pieces there was no room for on each side. */
function layOutRow(moment, focus, left, width) {
    const {pieces} = moment, reach = Math.ceil(width / LEAST_WIDTH.block);
    const next = pieces.findIndex(it => it.high > focus.low);
    const middle = next < 0 ? pieces.length : next;
    const around = withFillers(moment, Math.max(0, middle - reach), middle + reach);
    const row = nearest(around, focus, width), widths = widthsOf(row, width), cells = [];
    const shown = row.filter(it => it.born !== undefined);
    const below = shown.length ? pieces.indexOf(shown[0]) : 0;

    for (let i = 0, x = left; i < row.length; x += widths[i++])
        cells.push({piece: row[i], x, width: widths[i]});
    return {cells, below, above: pieces.length - below - shown.length};
}
