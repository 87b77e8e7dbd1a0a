/* Address against time: each piece is a rectangle, as wide as its life. */
'use strict';
/* global Colours, LEFT, Raster, Timeline, Words, clamp, overlap, sizeOf, ticks, toCanvas */
/* exported Plot */

const LEAST_EDGED = 4; // pixels; a smaller piece would be all edge

class Plot extends Timeline {
    constructor(canvas, view, heap) {
        super(canvas, view, 6);
        Object.assign(this, {heap, range: view.rangeOf(heap)});
    }

    y(address) { return this.top + (this.range.high - address) / this.view.bytes * this.height; }

    addressAt(x, y) { return this.range.high - (y - this.top) / this.height * this.view.bytes; }

    pieceAt(x, y) {
        if (x < LEFT || y < this.top || y > this.top + this.height)
            return undefined;

        const {culprit} = this.heap;

        if (culprit && this.isOnRing(culprit, x, y))
            return culprit;
        return this.heap.pieceAt(this.timeAt(x), this.addressAt(x, y));
    }

    /* A ring counts as part of its piece, which may be thinner than a pixel. */
    isOnRing(piece, x, y) {
        const [left, top, width, height] = this.box(piece), reach = 2;

        return Math.abs(x - left - width / 2) <= width / 2 + reach &&
               Math.abs(y - top - height / 2) <= height / 2 + reach;
    }

    /* A piece's rectangle, cut off just outside the picture. */
    box(piece) {
        const across = t => clamp(this.x(t), LEFT - 4, LEFT + this.width + 4);
        const down = address => clamp(this.y(address), this.top - 4, this.top + this.height + 4);
        const x = across(piece.born), y = down(piece.high);

        return [x, y, across(piece.died) - x, down(piece.low) - y];
    }

    /* Gives a piece its edges and its size, if there is room. */
    label(piece) {
        const [x, y, width, height] = this.box(piece), isHole = piece.kind === 'hole';

        if (height < LEAST_EDGED || width < LEAST_EDGED)
            return;
        this.outline(isHole ? 'edge' : 'page', x, y, width, height);
        if (height < 10 || width < 24)
            return;

        const size = isHole ? sizeOf(piece) : piece.end - piece.start;
        const name = isHole ? 'free' : `${this.heap.trace.id[piece.row]}:`;
        const words = [`${name} ${Words.brief(size)}`, Words.brief(size)].find(
            it => this.fits(it, width - 10));
        const middle = isHole ? y + height / 2 : this.middleOfPayload(piece);

        if (words && middle)
            this.text(words, x + 8, middle, 'left', isHole ? 'ink' : Colours.onPayload(size));
    }

    /* Or 0, if too little of the payload is in sight to write on. */
    middleOfPayload(block) {
        const [, y, , height] = this.box({...block, low: block.start, high: block.end});

        return height >= 9 ? y + height / 2 : 0;
    }

    paintPieces(holes, blocks) {
        const {heap, view} = this, raster = new Raster(this.width, this.height);
        const during = (born, died) => (layer, low, high, weight) =>
            raster.add(layer, this.x(born) - LEFT, this.x(died) - LEFT, this.y(high) - this.top,
                       this.y(low) - this.top, weight);

        for (const it of holes)
            during(it.born, it.died)(raster.hole, it.low, it.high, 1);
        for (const it of blocks)
            raster.addBlock(it, during(it.born, it.died));
        for (let t = Math.floor(view.from); t < view.to && t <= heap.end; t++)
            during(t, t + 1)(raster.heap, 0, heap.space.breakAt(t), 1);
        for (const it of heap.space.runs)
            during(it.born, it.died)(raster.heap, it.low, it.high, 1);
        this.pen.drawImage(toCanvas(raster.pixels(), this.width, this.height), LEFT, this.top);
    }

    /* The line at which the axis jumps from the break to the pages. */
    paintJump() {
        const {space} = this.heap, y = Math.round(this.y(space.base)) + 2;

        for (let x = LEFT; x < LEFT + this.width; x += 8)
            this.fill('faint', x, y, 4, 1);
    }

    /* Sizes do for an axis that starts at 0 and has no jump. Past a jump, the ticks start anew. */
    paintAxis() {
        const {heap, view, range} = this, {base, shift} = heap.space, count = this.height / 28;
        const inHex = view.bytes < range.high / 2 || view.bytes < 8192 || shift;
        let positions = ticks(range.low, range.high, count, 2);

        if (shift) {
            const past = ticks(range.low - base, range.high - base, count, 2).filter(it => it >= 0);

            positions = positions.filter(it => this.y(it) > this.y(base) + 12);
            positions.push(...past.map(it => base + it));
        }
        for (const it of positions)
            this.axisLabel(inHex ? Words.hex(heap, it) : Words.size(it), this.y(it));
    }

    paint() {
        const {heap, view, range} = this;
        const isInSight = it => it.born < view.to && it.died > view.from && overlap(it, range);
        const holes = heap.holes.filter(isInSight), blocks = heap.blocks.filter(isInSight);

        this.height = Math.max(1, this.canvas.clientHeight - 2 * this.top);
        this.paintPieces(holes, blocks);
        this.clipped(() => [...blocks, ...holes].forEach(it => this.label(it)));
        if (heap.space.shift)
            this.clipped(() => this.paintJump());
        this.paintAxis();
    }

    /* `marks` pairs a kind of ring with a piece. A dot finds the op's block however thin it is. */
    draw(moment, marks) {
        const {pen} = this, own = moment.own;

        super.draw();
        this.clipped(() => {
            marks.forEach(([kind, piece]) => this.ring(kind, ...this.box(piece)));
            if (!own || this.box(own)[3] > 2 * LEAST_EDGED)
                return;
            pen.beginPath();
            pen.arc(this.x(moment.t + 0.5), this.y((own.low + own.high) / 2), 5, 0, 2 * Math.PI);
            pen.fillStyle = Colours.of(own === this.heap.culprit ? 'fault' : 'mark');
            Object.assign(pen, {strokeStyle: Colours.of('page'), lineWidth: 1.5});
            pen.fill();
            pen.stroke();
        });
    }
}
