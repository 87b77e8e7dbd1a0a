/* What the canvases have in common: colours, text, and an axis of time. */
'use strict';
/* exported Colours, Picture, Timeline, ticks, clamp, shadeOf, toCanvas, pathThrough, LEFT */

const LEFT = 62; // the room for the labels of the upright axis

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/* Where a payload of this size is on the ramp of colours, from 0 to 1. */
const shadeOf = size => clamp(Math.log2(size / 16) / 10, 0, 1);

/* The style sheet's colours, by name. */
const Colours = {
    known: new Map(),

    of(name) {
        if (!Colours.known.has(name)) {
            const style = getComputedStyle(document.documentElement);

            Colours.known.set(name, style.getPropertyValue(`--${name}`).trim());
        }
        return Colours.known.get(name);
    },

    channels: name => [1, 3, 5].map(at => parseInt(Colours.of(name).substr(at, 2), 16)),

    payload(size) {
        const small = Colours.channels('small'), large = Colours.channels('large');

        return `rgb(${small.map((it, i) => it + (large[i] - it) * shadeOf(size)).join()})`;
    },

    onPayload: size => shadeOf(size) > 0.45 ? 'on-large' : 'on-small',
};

/* Multiples of a round step, about `count` of them. */
function ticks(low, high, count, base) {
    const rough = Math.max(1, (high - low) / Math.max(1, count));
    const unit = base ** Math.floor(Math.log(rough) / Math.log(base));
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

/* The closed shape with these corners, each an [x, y]. */
function pathThrough(corners) {
    const path = new Path2D();

    corners.forEach(corner => path.lineTo(...corner));
    path.closePath();
    return path;
}

/* How a piece is marked. The legend in page.css shows the same. */
const RINGS = {
    op: {ink: 'mark', width: 3, dashes: []},
    left: {ink: 'mark', width: 2, dashes: [3, 3]},
    culprit: {ink: 'fault', width: 3, dashes: []},
    victim: {ink: 'ink', width: 3, dashes: [6, 4]},
    pointed: {ink: 'ink', width: 1.5, dashes: []},
};

class Picture {
    constructor(canvas) { Object.assign(this, {canvas, pen: canvas.getContext('2d')}); }

    /* Empties the canvas, at the size that it has on the screen. */
    clear() {
        const {canvas, pen} = this, scale = window.devicePixelRatio;

        canvas.width = Math.max(1, canvas.clientWidth * scale);
        canvas.height = Math.max(1, canvas.clientHeight * scale);
        pen.scale(scale, scale);
        pen.font = '12px system-ui, sans-serif';
        pen.textBaseline = 'middle';
        pen.imageSmoothingEnabled = false;
    }

    fill(ink, x, y, width, height) {
        this.pen.fillStyle = Colours.of(ink);
        this.pen.fillRect(x, y, width, height);
    }

    outline(ink, x, y, width, height) {
        Object.assign(this.pen, {strokeStyle: Colours.of(ink), lineWidth: 1});
        this.pen.strokeRect(x, y, width, height);
    }

    ringAlong(kind, path) {
        const {pen} = this, style = RINGS[kind];

        Object.assign(pen, {strokeStyle: Colours.of(style.ink), lineWidth: style.width});
        pen.setLineDash(style.dashes);
        pen.stroke(path);
        pen.setLineDash([]);
    }

    ring(kind, x, y, width, height) {
        const path = new Path2D();

        path.rect(x, y, width, height);
        this.ringAlong(kind, path);
    }

    fits(words, room) { return this.pen.measureText(words).width <= room; }

    /* The first of the choices that fits the room, or else the last of them, squeezed. */
    textIn(room, choices, x, y, align, ink = 'faint') {
        Object.assign(this.pen, {textAlign: align, fillStyle: Colours.of(ink)});
        this.pen.fillText(choices.find(it => this.fits(it, room)) || choices[choices.length - 1], x,
                          y, room);
    }

    text(words, x, y, align, ink = 'faint') {
        Object.assign(this.pen, {textAlign: align, fillStyle: Colours.of(ink)});
        this.pen.fillText(words, x, y);
    }
}

/* A picture with time running across it. Its area is `width` by `height`, from LEFT and `top`. */
class Timeline extends Picture {
    constructor(canvas, view, top) {
        super(canvas);
        Object.assign(this, {view, top});
    }

    x(t) { return LEFT + (t - this.view.from) / this.view.ops * this.width; }

    timeAt(x) { return this.view.from + (x - LEFT) / this.width * this.view.ops; }

    /* Beside the upright axis, and squeezed if it must be. */
    axisLabel(words, y) {
        Object.assign(this.pen, {textAlign: 'right', fillStyle: Colours.of('faint')});
        this.pen.fillText(words, LEFT - 4, y, LEFT - 4);
    }

    get size() { return `${this.canvas.clientWidth} by ${this.canvas.clientHeight}`; }

    get isResized() { return this.size !== this.paintedSize; }

    /* Draws what stays put while the cursor moves, and keeps a copy. */
    repaint() {
        const {canvas} = this;

        this.clear();
        this.width = Math.max(1, canvas.clientWidth - LEFT);
        this.paintedSize = this.size;
        this.paint();
        this.backdrop = Object.assign(document.createElement('canvas'),
                                      {width: canvas.width, height: canvas.height});
        this.backdrop.getContext('2d').drawImage(canvas, 0, 0);
    }

    draw() {
        const {canvas, pen} = this, scale = window.devicePixelRatio;
        const width = canvas.width / scale, height = canvas.height / scale;

        pen.clearRect(0, 0, width, height);
        pen.drawImage(this.backdrop, 0, 0, width, height);
        this.clipped(
            () => this.fill('ink', this.x(this.view.t + 0.5) - 0.75, this.top, 1.5, this.height));
    }

    clipped(draw) {
        this.pen.save();
        this.pen.beginPath();
        this.pen.rect(LEFT, this.top, this.width, this.height);
        this.pen.clip();
        draw();
        this.pen.restore();
    }
}
