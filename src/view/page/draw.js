/*
 * The pictures. `view` holds the times and addresses in sight, and the time of the cursor.
 *
 *     | addresses | address against time   | the heap at the cursor, wrapped into rows |
 *     | bytes     | payload and heap size  | key                                       |
 */
'use strict';
/* global Raster, Words */
/* exported Panel, Chart */

const LEFT = 74, GAP = 14, TOP = 18, ROW = 7, FEW_BLOCKS = 1500;

function colour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function palette() {
    const channels = name => [1, 3, 5].map(at => parseInt(colour(name).substr(at, 2), 16));

    return Object.fromEntries(['small', 'large', 'tag', 'padding', 'hole', 'rest', 'page'].map(
        name => [name, channels(name)]));
}

/* Multiples of a round step, about `count` of them. */
function ticks(low, high, count, base) {
    const rough = Math.max(1, (high - low) / count),
          unit = base ** Math.floor(Math.log(rough) / Math.log(base));
    const step = unit * [1, 2, 5, 10].find(factor => unit * factor >= rough), found = [];

    for (let value = Math.ceil(low / step) * step; value < high; value += step)
        found.push(value);
    return found;
}

function toCanvas(bytes, width, height) {
    const canvas = Object.assign(document.createElement('canvas'), {width, height});

    canvas.getContext('2d').putImageData(new ImageData(bytes, width, height), 0, 0);
    return canvas;
}

/* A canvas with time running across it. */
class Timeline {
    constructor(canvas, view) { Object.assign(this, {canvas, view, pen: canvas.getContext('2d')}); }

    x(t) { return LEFT + (t - this.view.from) / (this.view.to - this.view.from) * this.width; }

    timeAt(x) { return this.view.from + (x - LEFT) / this.width * (this.view.to - this.view.from); }

    text(words, x, y, align, ink = 'faint') {
        Object.assign(this.pen, {textAlign: align, fillStyle: colour(ink)});
        this.pen.fillText(words, x, y);
    }

    /* Draws what stays put while the cursor moves, and keeps a copy. */
    repaint() {
        const {canvas, pen} = this, scale = window.devicePixelRatio;

        this.mapWidth = Math.round(canvas.clientWidth / 5);
        this.width = Math.max(1, canvas.clientWidth - LEFT - GAP - this.mapWidth);
        this.mapLeft = LEFT + this.width + GAP;
        Object.assign(canvas,
                      {width: canvas.clientWidth * scale, height: canvas.clientHeight * scale});
        pen.scale(scale, scale);
        Object.assign(pen, {
            font: '12px system-ui, sans-serif',
            textBaseline: 'middle',
            imageSmoothingEnabled: false
        });
        this.paint();
        this.backdrop = Object.assign(document.createElement('canvas'),
                                      {width: canvas.width, height: canvas.height});
        this.backdrop.getContext('2d').drawImage(canvas, 0, 0);
    }

    restore() {
        const {canvas, pen} = this, x = this.x(this.view.t + 0.5);

        pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
        pen.drawImage(this.backdrop, 0, 0, canvas.clientWidth, canvas.clientHeight);
        pen.fillStyle = colour('ink');
        if (x >= LEFT && x <= LEFT + this.width)
            pen.fillRect(x - 0.75, TOP, 1.5, this.height);
    }

    clipped(draw) {
        this.pen.save();
        this.pen.beginPath();
        this.pen.rect(LEFT, TOP, this.width, this.height);
        this.pen.clip();
        draw();
        this.pen.restore();
    }
}

class Panel extends Timeline {
    constructor(canvas, view, heap) {
        super(canvas, view);
        Object.assign(this, {heap, culprits: heap.culprits});
    }

    y(address) {
        return TOP + (this.view.high - address) / (this.view.high - this.view.low) * this.height;
    }

    /* The time and the address under a point, in either half. */
    locate(x, y) {
        const {t, low, high} = this.view, up = 1 - (y - TOP) / this.height,
                       rows = this.height / ROW;

        if (x < this.mapLeft)
            return {t: this.timeAt(x), address: low + up * (high - low)};
        return {
            t,
            address: low + (Math.floor(up * rows) + (x - this.mapLeft) / this.mapWidth) / rows *
                               (high - low)
        };
    }

    /* Adds all that is live between two times, through add(layer, born, died, low, high, weight).
     */
    trace(raster, from, to, add) {
        const {heap, view} = this, {born, died, size} = heap.trace, shown = [];

        for (const it of heap.holes)
            if (it.born < to && it.died > from)
                add(raster.hole, it.born, it.died, it.low, it.high, 1);
        for (const row of heap.blocks) {
            if (born[row] >= to || died[row] <= from || heap.high(row) < view.low ||
                heap.low(row) > view.high)
                continue;

            const start = heap.address[row], end = start + size[row],
                  room = end + heap.padding[row];
            const t0 = born[row], t1 = Math.min(died[row], heap.end + 1);

            add(raster.payload, t0, t1, start, end, 1);
            add(raster.shade, t0, t1, start, end,
                Math.min(1, Math.max(0, Math.log2(size[row] / 16) / 10)));
            add(raster.tag, t0, t1, heap.low(row), start, 1);
            add(raster.padding, t0, t1, end, room, 1);
            add(raster.tag, t0, t1, room, heap.high(row), 1);
            shown.push(row);
        }
        return shown;
    }

    box(row) {
        const {heap} = this, {born, died} = heap.trace;
        const x = Math.max(LEFT - 4, this.x(born[row])), y = this.y(heap.high(row));

        return [
            x, y, Math.min(this.x(Math.min(died[row], heap.end + 1)), this.mapLeft) - x,
            this.y(heap.low(row)) - y
        ];
    }

    label(row) {
        const {heap, pen} = this, [x, y, width, height] = this.box(row);
        const top = Math.max(TOP, this.y(heap.address[row] + heap.trace.size[row]));
        const bottom = Math.min(TOP + this.height, this.y(heap.address[row]));
        const words = `${heap.trace.id[row]}: ${Words.size(heap.trace.size[row])}`;

        if (height > 4 && width > 4)
            pen.strokeRect(x, y, width, height);
        if (bottom - top > 15 && width > 7 * words.length + 12) {
            pen.fillStyle = heap.trace.size[row] > 400 ? '#fff' : '#111';
            pen.fillText(words, x + 8, (top + bottom) / 2);
        }
    }

    paint() {
        const {heap, view, pen} = this;

        this.height = Math.max(1, Math.floor((this.canvas.clientHeight - TOP - 6) / ROW)) * ROW;
        this.colours = palette();

        const raster = new Raster(this.width, this.height);
        const add = (layer, born, died, low, high, weight) =>
            raster.add(layer, this.x(born) - LEFT, this.x(died) - LEFT, this.y(high) - TOP,
                       this.y(low) - TOP, weight);
        const shown = this.trace(raster, view.from, view.to, add);

        for (let t = Math.floor(view.from); t < view.to && t <= heap.end; t++)
            add(raster.heap, t, t + 1, 0, heap.sizeAt(t), 1);
        pen.drawImage(toCanvas(raster.pixels(this.colours), this.width, this.height), LEFT, TOP);
        pen.strokeStyle = colour('page');
        if (shown.length < FEW_BLOCKS)
            this.clipped(() => shown.forEach(row => this.label(row)));
        for (const address of ticks(view.low, view.high, this.height / 45, 2))
            this.text(view.high - view.low < view.high / 2 ? `0x${address.toString(16)}`
                                                           : Words.size(address),
                      LEFT - 7, this.y(address), 'right');
        this.text('address', LEFT - 7, 7, 'right');
    }

    drawMap() {
        const {heap, view} = this, rows = this.height / ROW, cells = rows * this.mapWidth;
        const raster = new Raster(cells, 1), scale = cells / (view.high - view.low),
              t = Math.min(view.t, heap.end);
        const add = (layer, born, died, low, high, weight) =>
            raster.add(layer, (low - view.low) * scale, (high - view.low) * scale, 0, 1, weight);

        this.trace(raster, t, t + 1, add);
        add(raster.heap, t, t + 1, 0, heap.sizeAt(t), 1);

        const map = toCanvas(raster.pixels(this.colours), this.mapWidth, rows);

        for (let row = 0; row < rows; row++)
            this.pen.drawImage(map, 0, row, this.mapWidth, 1, this.mapLeft,
                               TOP + this.height - (row + 1) * ROW + 1, this.mapWidth, ROW - 1);
        this.text(`the heap at op ${Words.count(t)}: ${Words.size(heap.sizeAt(t))}`, this.mapLeft,
                  7, 'left');
    }

    ring(row, ink, lineWidth) {
        const [x, y, width, height] = this.box(row);

        Object.assign(this.pen, {strokeStyle: colour(ink), lineWidth});
        this.pen.strokeRect(x - 1, y - 1, width + 2, height + 2);
    }

    draw() {
        this.restore();
        this.drawMap();
        this.clipped(() => {
            this.culprits.forEach(row => this.ring(row, 'fault', 3));
            if (this.pointed !== undefined)
                this.ring(this.pointed, 'ink', 1.5);
        });
    }
}

class Chart extends Timeline {
    constructor(canvas, view, trace, heaps) {
        super(canvas, view);
        Object.assign(
            this,
            {trace, heaps, top: Math.max(trace.liveAt(trace.peak), ...heaps.map(it => it.top))});
    }

    y(bytes) { return TOP + this.height * (1 - bytes / this.top) * 0.98 + 1; }

    /* A step for each column of pixels, at the highest value within it. */
    curve(valueAt, end) {
        const {pen, view} = this,
                    stride = Math.max(1, Math.floor((view.to - view.from) / this.width));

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

    key(index, words, ink) {
        this.pen.fillStyle = colour(ink);
        this.pen.fillRect(this.mapLeft, TOP + 18 * index + 4, 14, 4);
        this.text(words, this.mapLeft + 20, TOP + 18 * index + 6, 'left');
    }

    paint() {
        const {pen, trace, view} = this, peak = trace.liveAt(trace.peak),
                           peakX = this.x(trace.peak + 0.5);

        this.height = this.canvas.clientHeight - TOP - 20 - 6 * this.heaps.length;
        this.clipped(() => {
            this.curve(t => trace.liveAt(t), trace.end);
            pen.lineTo(this.x(view.to + 1), this.y(0));
            pen.fillStyle = colour('small');
            pen.fill();
        });
        this.key(0, 'live payload', 'small');
        this.heaps.forEach((heap, index) => {
            Object.assign(pen, {strokeStyle: colour(`heap-${index}`), lineWidth: 1.75});
            this.clipped(() => {
                this.curve(t => heap.sizeAt(t), heap.end);
                pen.stroke();
            });
            this.key(index + 1, `heap of ${heap.name}`, `heap-${index}`);
            pen.fillStyle = colour(`heap-${index}`);
            for (const t of heap.growths.filter(it => it >= view.from && it + 0.5 < view.to))
                pen.fillRect(this.x(t + 0.5) - 0.5, TOP + this.height + 2 + 6 * index, 1, 5);
        });
        this.text('ticks: the heap grew', this.mapLeft, TOP + this.height + 8, 'left');
        if (peakX >= LEFT && peakX <= LEFT + this.width) {
            this.text('\u25c6', peakX, this.y(peak), 'center', 'ink');
            this.text(`peak payload ${Words.size(peak)}`,
                      Math.min(Math.max(peakX, LEFT + 70), LEFT + this.width - 70), 7, 'center',
                      'ink');
        }
        for (const bytes of ticks(0, this.top, 3, 2))
            this.text(Words.size(bytes), LEFT - 7, this.y(bytes), 'right');
        for (const t of ticks(view.from, view.to - 0.5, this.width / 110, 10))
            this.text(Words.count(t), this.x(t + 0.5), this.canvas.clientHeight - 8, 'center');
        this.text('op', LEFT - 30, this.canvas.clientHeight - 8, 'right');
    }

    draw() { this.restore(); }
}
