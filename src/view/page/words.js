/* Everything that the page says. It is always set as text, never as HTML. */
'use strict';
/* exported Words */

const Words = {
    count: number => number.toLocaleString('en-US'),
    address: number => `heap+0x${number.toString(16)}`,

    size(bytes) {
        const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));

        return power ? `${+ (bytes / 1024 ** power).toFixed(1)} ${'KMG'[power - 1]}iB`
                     : `${bytes} byte${bytes === 1 ? '' : 's'}`;
    },

    call(trace, row) {
        const id = trace.id[row] === 0xffffffff ? -1 : trace.id[row];

        return trace.kind[row] === 3 ? `f ${id}`
                                     : `${'acr'[trace.kind[row]]} ${id} ${trace.size[row]}`;
    },

    moment(trace, t) {
        const row = trace.rowAt(t);
        const what =
            t > trace.first ? `line ${trace.line[row]}: ${Words.call(trace, row)}` : 'the start';

        return `op ${Words.count(t)} of ${Words.count(trace.end)} | ${what} | live ${
            Words.size(trace.liveAt(t))}`;
    },

    summary(heap) {
        const ops = heap.end - heap.trace.first;
        const figures = heap.failure || heap.utilization === null
                            ? heap.verdict
                            : `utilization ${(100 * heap.utilization).toFixed(1)}%, heap ${
                                  Words.size(heap.top)}`;

        if (!heap.walks)
            return `${figures}; from the addresses alone`;

        let text = figures;

        if (heap.walks < ops)
            text += `; walked at ${Words.count(heap.walks)} of ${Words.count(ops)} ops`;
        if (heap.layout)
            text += `. ${heap.layout}`;
        return text;
    },

    block(heap, row) {
        const trace = heap.trace, died = trace.died[row], last = trace.rowAt(died);
        const lines = [
            `block ${trace.id[row]}: ${Words.count(trace.size[row])} bytes at ${
                Words.address(heap.address[row])}`,
            `${trace.kind[row] === 2 ? 'reallocated' : 'allocated'} at line ${trace.line[row]}`,
            died > trace.end
                ? 'still live at the end'
                : `${trace.kind[last] === 3 ? 'freed' : 'reallocated'} at line ${trace.line[last]}`,
        ];

        if (heap.high(row) - heap.low(row) > trace.size[row])
            lines.push(`header ${heap.header[row]}, padding ${heap.padding[row]}, footer ${
                heap.footer[row]}`);
        return lines.join('\n');
    },

    hole: hole =>
        `free block: ${Words.count(hole.high - hole.low)} bytes at ${Words.address(hole.low)}`,

    growth(heap, t, gaps) {
        const row = heap.trace.rowAt(t), request = heap.trace.size[row];
        const needed = heap.high(row) - heap.low(row);
        const reason = !request                 ? 'No memory was asked for.'
                       : gaps.largest >= needed ? 'That gap was large enough, and was passed over.'
                       : gaps.total >= needed
                           ? 'Enough in all, but in pieces too small: fragmentation.'
                           : 'Not enough in all.';

        return `At op ${Words.count(t)} the heap grew by ${
                   Words.size(heap.sizeAt(t) - heap.sizeAt(t - 1))}. ` +
               `The request (${Words.call(heap.trace, row)}) was for ${Words.size(request)}` +
               `${needed > request ? `, plus ${needed - request} of overhead` : ''}. ` +
               `Free space${heap.walks ? '' : ', with headers'}: ${Words.size(gaps.total)}. ` +
               `Largest gap: ${Words.size(gaps.largest)}. ${reason}`;
    },
};
