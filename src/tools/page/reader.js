/* Unpacks a column of numbers that column.c wrote. */
'use strict';
/* exported Reader */

const DIGITS = new Uint8Array(128);

[...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+_'].forEach(
    (digit, value) => DIGITS[digit.charCodeAt(0)] = value);

class Reader {
    constructor(text) {
        this.text = text;
        this.at = 0;
    }

    get more() { return this.at < this.text.length; }

    number() {
        for (let value = 0, scale = 1;; scale *= 32) {
            const digit = DIGITS[this.text.charCodeAt(this.at++)];

            value += digit % 32 * scale;
            if (!(digit >= 32))
                return value;
        }
    }

    change() {
        const value = this.number();

        return value % 2 ? -(value + 1) / 2 : value / 2;
    }
}
