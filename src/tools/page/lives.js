/*
 * Finds the pieces that are there at a time. Every frame asks this of all that a heap ever had, so
 * their times are copied into arrays of their own, which are far quicker to run through.
 */
'use strict';
/* exported Lives */

class Lives {
    constructor(pieces) {
        this.pieces = pieces;
        this.born = new Uint32Array(pieces.length);
        this.died = new Uint32Array(pieces.length);
        pieces.forEach((piece, i) => {
            this.born[i] = piece.born;
            this.died[i] = piece.died;
        });
    }

    /* In the order in which they were given. */
    at(t) {
        const {pieces, born, died} = this, found = [];

        for (let i = 0; i < pieces.length; i++)
            if (born[i] <= t && t < died[i])
                found.push(pieces[i]);
        return found;
    }
}
