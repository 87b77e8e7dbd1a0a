/* Live payload and each heap's size against time, with a tick wherever a heap grew. */
'use strict';
/* global Colours, LEFT, Timeline, Words, clamp, ticks */
/* exported Chart */

const TICK = 4; // pixels, for each heap's row of them

class Chart extends Timeline {
    constructor(canvas, view) {
        const {trace, heaps} = view;

        super(canvas, view, 15);
        this.most = Math.max(1, trace.liveAt(trace.peak), ...heaps.map(it => it.largest));
    }

    y(bytes) { return this.top + this.height * (1 - bytes / this.most) * 0.98 + 1; }

    /* A step for each column of pixels, at the highest value within it. */
    curve(valueAt, end) {
        const {pen, view} = this, stride = Math.max(1, Math.floor(view.ops / this.width));

        pen.beginPath();
        pen.moveTo(this.x(Math.floor(view.from)), this.y(0));
        for (let t = Math.floor(view.from); t < view.to && t <= end; t += stride) {
            let most = 0;

            for (let each = t; each < t + stride && each <= end; each++)
                most = Math.max(most, valueAt(each));
            pen.lineTo(this.x(t), this.y(most));
            pen.lineTo(this.x(t + stride), this.y(most));
        }
    }

    paintHeap(heap, index) {
        const {pen, view} = this, ink = `heap-${index}`;

        Object.assign(pen, {strokeStyle: Colours.of(ink), lineWidth: 1.75});
        this.clipped(() => {
            this.curve(t => heap.sizeAt(t), heap.end);
            pen.stroke();
        });
        for (const t of heap.growths.filter(it => it >= view.from && it + 0.5 < view.to))
            this.fill(ink, this.x(t + 0.5) - 0.5, this.top + this.height + 2 + TICK * index, 1,
                      TICK - 1);
    }

    paintLabels() {
        const {view} = this, {trace} = view, right = LEFT + this.width;
        const peak = trace.liveAt(trace.peak), peakX = this.x(trace.peak + 0.5);
        const bottom = this.canvas.clientHeight - 7;

        if (peakX >= LEFT && peakX <= right) {
            this.text('\u25c6', peakX, this.y(peak), 'center', 'ink');
            this.text(`peak payload ${Words.size(peak)}`, clamp(peakX, LEFT + 75, right - 75), 7,
                      'center', 'ink');
        }
        for (const bytes of ticks(0, this.most, this.height / 16, 2))
            this.axisLabel(Words.size(bytes), this.y(bytes));
        for (const t of ticks(view.from, view.to - 0.5, this.width / 70, 10))
            if (this.fits(Words.count(t), 2 * (right - this.x(t + 0.5))))
                this.text(Words.count(t), this.x(t + 0.5), bottom, 'center');
        this.text('op', LEFT - 30, bottom, 'right');
    }

    paint() {
        const {pen, view} = this, {trace, heaps} = view;

        this.height = this.canvas.clientHeight - this.top - 17 - TICK * heaps.length;
        this.clipped(() => {
            this.curve(t => trace.liveAt(t), trace.end);
            pen.lineTo(this.x(view.to + 1), this.y(0));
            pen.fillStyle = Colours.of('small');
            pen.fill();
        });
        heaps.forEach((heap, index) => this.paintHeap(heap, index));
        this.paintLabels();
    }
}
