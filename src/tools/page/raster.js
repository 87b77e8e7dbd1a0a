/*
 * Paints any number of rectangles, each at the same cost however large or small, so that a pixel
 * shows the true mix of the blocks within it. A rectangle adds to a layer only at its corners; a
 * running sum, across and then down, fills it in.
 */
'use strict';
/* global Colours, shadeOf */
/* exported Raster */

class Raster {
    constructor(width, height) {
        Object.assign(this, {width, height, stride: width + 2});
        for (const layer of Raster.layers)
            this[layer] = new Float64Array(this.stride * (height + 2));
    }

    corner(layer, x, y, weight) {
        const column = Math.floor(x), row = Math.floor(y), at = row * this.stride + column;
        const right = x - column, lower = weight * (y - row), upper = weight - lower;

        layer[at] += upper * (1 - right);
        layer[at + 1] += upper * right;
        layer[at + this.stride] += lower * (1 - right);
        layer[at + this.stride + 1] += lower * right;
    }

    add(layer, left, right, top, bottom, weight) {
        const x0 = Math.max(left, 0), x1 = Math.min(right, this.width);
        const y0 = Math.max(top, 0), y1 = Math.min(bottom, this.height);

        if (x0 >= x1 || y0 >= y1)
            return;
        this.corner(layer, x0, y0, weight);
        this.corner(layer, x1, y0, -weight);
        this.corner(layer, x0, y1, -weight);
        this.corner(layer, x1, y1, weight);
    }

    /* Adds a block's parts, through add(layer, low, high, weight). */
    addBlock(block, add) {
        add(this.payload, block.start, block.end, 1);
        add(this.shade, block.start, block.end, shadeOf(block.end - block.start));
        add(this.tag, block.low, block.start, 1);
        add(this.padding, block.end, block.room, 1);
        add(this.tag, block.room, block.high, 1);
    }

    sum(layer) {
        for (let y = 0; y < this.height; y++)
            for (let x = 0, at = y * this.stride, across = 0; x < this.width; x++, at++)
                layer[at] = (across += layer[at]) + (y ? layer[at - this.stride] : 0);
    }

    /* RGBA bytes. `shade` is payload weighted by size, and so picks a colour from the ramp. */
    pixels() {
        const [small, large, tag, padding, hole, rest, page] =
            ['small', 'large', 'tag', 'padding', 'hole', 'rest', 'page'].map(Colours.channels);
        const bytes = new Uint8ClampedArray(4 * this.width * this.height).fill(255);

        Raster.layers.forEach(layer => this.sum(this[layer]));
        for (let y = 0, out = 0; y < this.height; y++) {
            for (let x = 0, at = y * this.stride; x < this.width; x++, at++, out += 4) {
                const used = this.payload[at] + this.tag[at] + this.padding[at];
                const free = Math.max(0, Math.min(this.hole[at], this.heap[at] - used));
                const other = Math.max(0, this.heap[at] - used - free);
                const outside = Math.max(0, 1 - used - free - other),
                      all = used + free + other + outside;

                for (let i = 0; i < 3; i++)
                    bytes[out + i] =
                        (small[i] * this.payload[at] + (large[i] - small[i]) * this.shade[at] +
                         tag[i] * this.tag[at] + padding[i] * this.padding[at] + hole[i] * free +
                         rest[i] * other + page[i] * outside) /
                        all;
            }
        }
        return bytes;
    }
}

Raster.layers = ['heap', 'hole', 'payload', 'shade', 'tag', 'padding'];
