/* Numbers, captions and tooltips in words. All are set as text, never as HTML. */
'use strict';
/* global FREE, REALLOC, sizeOf */
/* exported Words */

const COUNTING = new Intl.NumberFormat('en-US');

const Words = {
    count: number => COUNTING.format(number),
    many: (number, noun) => `${Words.count(number)} ${noun}${number === 1 ? '' : 's'}`,
    percent: share => `${(100 * share).toFixed(1)}%`,
    hex: (heap, position) => `0x${heap.space.address(position).toString(16)}`,
    address: (heap, position) => `heap+${Words.hex(heap, position)}`,

    size(bytes) {
        const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));

        if (!power)
            return Words.many(bytes, 'byte');
        return `${Number((bytes / 1024 ** power).toFixed(1))} ${'KMGT'[power - 1]}iB`;
    },

    /* To the byte, for as long as that is easy to read. */
    bytes: bytes => bytes < 100000 ? Words.many(bytes, 'byte') : Words.size(bytes),
    brief: bytes => Words.bytes(bytes).replace(/bytes?/, 'B'),

    call(trace, row) {
        const id = trace.id[row] === 0xffffffff ? -1 : trace.id[row];

        if (trace.kind[row] === FREE)
            return `f ${id}`;
        return `${'acr'[trace.kind[row]]} ${id} ${trace.size[row]}`;
    },

    cursor(trace, t) {
        const row = trace.rowAt(t);
        const what =
            t > trace.first ? `line ${trace.line[row]}: ${Words.call(trace, row)}` : 'the start';

        return [
            `op ${Words.count(t)} of ${Words.count(trace.end)}`, what,
            `live ${Words.size(trace.liveAt(t))}`
        ].join(' | ');
    },

    figures(heap) {
        const {trace} = heap, when = heap.largest > heap.largestBetweenOps ? ' during an op' : '';
        const size = `heap ${Words.size(heap.largest)}${when}`;

        if (heap.failure || heap.utilization === null)
            return heap.verdict;
        if (trace.end - trace.first === trace.length)
            return `utilization ${Words.percent(heap.utilization)}, ${size}`;

        const share = trace.liveAt(trace.peak) / Math.max(1, heap.largest);

        return `in these ops, utilization ${Words.percent(share)}, ${size}`;
    },

    summary(heap) {
        const parts = [Words.figures(heap)], walks = heap.walked.slice(1).filter(it => it).length;
        const ops = heap.end - heap.trace.first;

        if (!heap.walks)
            parts.push('from the addresses alone');
        else if (walks < ops)
            parts.push(`walked at ${Words.count(walks)} of ${Words.count(ops)} ops`);
        if (heap.walks && heap.layout)
            parts.push('layout inferred');
        if (heap.lists.linked && heap.lists.end < heap.end)
            parts.push(Words.listsEnd(heap));
        return parts.join('; ');
    },

    listsEnd({lists, trace}) {
        return lists.end < trace.first ? 'no arrows' : `arrows to op ${Words.count(lists.end)}`;
    },

    moment(moment) {
        const size = `now ${Words.size(moment.size)}`;

        if (!moment.walked || !moment.heap.holes.length)
            return size;
        return `${size}, ${Words.many(moment.holes.length, 'free block')}`;
    },

    block(heap, block) {
        const trace = heap.trace, row = block.row, last = trace.rowAt(trace.died[row]);
        const verb = at => ({[REALLOC]: 'reallocated', [FREE]: 'freed'})[trace.kind[at]];
        const size = Words.many(trace.size[row], 'byte');
        const end = trace.end < trace.length ? 'where this page ends' : 'at the end';
        const lines = [
            `block ${trace.id[row]}: ${size} at ${Words.address(heap, block.start)}`,
            `${verb(row) || 'allocated'} at line ${trace.line[row]}`,
            last < trace.count ? `${verb(last)} at line ${trace.line[last]}` : `still live ${end}`,
        ];

        if (sizeOf(block) > trace.size[row])
            lines.push(`header ${block.start - block.low}, padding ${block.room - block.end}, ` +
                       `footer ${block.high - block.room}`);
        if (block === heap.culprit)
            lines.push('the block of the op that failed');
        if (block === heap.victim)
            lines.push('the block that was harmed');
        return lines.join('\n');
    },

    piece(heap, piece) {
        const names = {hole: 'free block', rest: 'not a known block'};

        if (piece.kind === 'block')
            return Words.block(heap, piece);
        if (piece.kind === 'gap')
            return `not mapped, from ${Words.address(heap, piece.low)}`;
        return `${names[piece.kind]}: ${Words.many(sizeOf(piece), 'byte')} at ` +
               Words.address(heap, piece.low);
    },
};
