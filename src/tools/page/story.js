/* Says what one op did, from the free blocks before it and after it. */
'use strict';
/* global Words, overlap, sizeOf */
/* exported Story */

const totalOf = pieces => pieces.reduce((sum, it) => sum + sizeOf(it), 0);

class Story {
    constructor(moment) {
        const {heap, t} = moment;

        Object.assign(this, {moment, heap, t, exact: heap.walkedAt(t - 1) && heap.walkedAt(t)});
        this.gone = this.exact ? heap.holeLives.at(t - 1).filter(it => it.died === t) : [];
        this.come = this.exact ? moment.holes.filter(it => it.born === t) : [];
    }

    name(block) { return `Block ${this.heap.trace.id[block.row]}`; }

    isInNewSpace(piece) { return !this.heap.space.covers(this.t - 1, piece.high - 1); }

    /* The free blocks that are left of those that a block used, or of the new space. */
    leftovers(block, used) {
        const {taken} = this.moment, isNew = this.isInNewSpace(block);
        const isLeft = it => used.some(old => overlap(old, it)) || isNew && this.isInNewSpace(it);

        return this.come.filter(it => isLeft(it) && !(taken && overlap(it, taken)));
    }

    /* Where the room for a block came from. It follows the block's name. */
    source(block) {
        const used = this.gone.filter(it => overlap(it, block)), left = this.leftovers(block, used);
        const size = Words.bytes(totalOf(used));
        const pieces = left.length > 1 ? ` in ${left.length} blocks` : '';
        const leaving = left.length ? `, leaving ${Words.bytes(totalOf(left))} free${pieces}` : '';

        if (!used.length && !this.heap.space.covers(this.t - 1, block.start))
            return `went into new space${leaving}`;
        if (!used.length)
            return `went to ${Words.address(this.heap, block.start)}`;
        if (used.length > 1)
            return `took ${used.length} free blocks of ${size} in all, merged${leaving}`;
        if ([block, ...left].some(it => this.isInNewSpace(it)))
            return `came from a free block of ${size} joined to new space${leaving}`;
        if (left.length)
            return `was split from a free block of ${size}${leaving}`;
        return `took all of a free block of ${size}`;
    }

    /* The free blocks on one side of a freed block that are now part of `home`. */
    partners(side, part) {
        const count = sizeOf(part) > 0 ? this.gone.filter(it => overlap(it, part)).length : 0;
        const blocks = count > 1 ? `${count} free blocks` : 'free block';

        return count ? [`the ${blocks} ${side} (${Words.bytes(sizeOf(part))})`] : [];
    }

    /* What became of a block that was given up. */
    release(old, subject) {
        const {holes} = this.moment, home = this.come.find(it => overlap(it, old));

        if (!this.heap.space.covers(this.t, old.start))
            return `${subject} was freed, and given back.`;
        if (!this.exact)
            return `${subject} was freed.`;
        if (!home)
            return `${subject} was freed, but does not show as a free block.`;

        const size = Words.bytes(sizeOf(home));
        const merged = [
            ...this.partners('below', {low: home.low, high: old.low}),
            ...this.partners('above', {low: old.high, high: home.high})
        ];
        const apart = [];

        if (merged.length)
            return `${subject} was freed, and merged with ${merged.join(' and ')} into ${size}.`;
        if (holes.some(it => it.high === home.low))
            apart.push('below');
        if (holes.some(it => it.low === home.high))
            apart.push('above');
        if (!apart.length)
            return `${subject} became a free block of ${size}, with no free neighbour.`;
        return `${subject} became a free block of ${size}, not merged with the free ` +
               `${apart.length > 1 ? 'blocks' : 'block'} ${apart.join(' and ')}.`;
    }

    resize(block, old) {
        const {size} = this.heap.trace, name = this.name(block);
        const used = this.gone.filter(it => overlap(it, block));

        if (used.length)
            return `${name} grew in place, into the free space above (${
                Words.bytes(totalOf(used))}).`;
        if (block.high < old.high && this.come.some(it => overlap(it, old)))
            return `${name} shrank in place, and ${Words.bytes(old.high - block.high)} were ` +
                   'split off.';
        if (size[block.row] === size[old.row])
            return `${name} stayed in place.`;
        return `${name} ${size[block.row] > size[old.row] ? 'grew' : 'shrank'} in place.`;
    }

    move(block, old) {
        const [from, to] = [old, block].map(it => Words.address(this.heap, it.start));
        const sentences = [`${this.name(block)} moved from ${from} to ${to}.`];

        if (overlap(block, old))
            return `${sentences[0]} Its new place overlaps its old one.`;
        if (this.exact)
            sentences.push(`It ${this.source(block)}.`);
        if (this.exact || !this.heap.space.covers(this.t, old.start))
            sentences.push(this.release(old, 'Its old place'));
        return sentences.join(' ');
    }

    action() {
        const {made, taken} = this.moment;

        if (made && taken)
            return made.start === taken.start ? this.resize(made, taken) : this.move(made, taken);
        if (made)
            return `${this.name(made)} ${this.source(made)}.`;
        return taken ? this.release(taken, this.name(taken)) : 'No block was made or freed.';
    }

    /* Merges away from the op's own blocks, as when merging is deferred. */
    otherMerges() {
        const own = [this.moment.made, this.moment.taken].filter(it => it);
        const isApart = hole => !own.some(it => overlap(it, hole));
        const gone = this.gone.filter(isApart), come = this.come.filter(isApart);
        let merged = 0, results = 0, next = 0;

        for (const hole of come) {
            let parts = 0;

            for (; next < gone.length && gone[next].high <= hole.high; next++)
                if (gone[next].low >= hole.low)
                    parts++;
            if (parts > 1) {
                merged += parts;
                results++;
            }
        }
        return merged ? `Also, ${Words.count(merged)} free blocks were merged into ` +
                            `${Words.count(results)}.`
                      : '';
    }

    growth() {
        const change = this.heap.sizeAt(this.t) - this.heap.sizeAt(this.t - 1);

        if (!change)
            return '';
        return `The heap ${change > 0 ? 'grew' : 'shrank'} by ${Words.bytes(Math.abs(change))}.`;
    }

    /* What the op did. */
    get deed() {
        const {heap, t} = this, {failure} = heap;

        if (failure && t >= failure.op)
            return `It failed ${Story.when(failure.op)}: ${failure.words}.`;
        if (t === 0)
            return `Before the first op, the heap had ${Words.bytes(heap.sizeAt(0))}.`;
        if (t === heap.trace.first || t > heap.end)
            return '';
        return [this.growth(), this.action(), this.otherMerges()].filter(it => it).join(' ');
    }

    /* The cause of the failure, from its op on; or else of the latest growth that has one. */
    get reason() {
        const {heap, t} = this, cause = heap.failure && heap.failure.cause;
        const growth = heap.reasons.filter(it => it.op <= t).pop();

        if (cause && t >= Math.min(cause.op, heap.failure.op))
            return {isCurrent: true, words: `The cause: ${cause.words} (${Story.when(cause.op)}).`};
        if (!growth)
            return {isCurrent: false, words: ''};
        return {
            isCurrent: growth.op === t,
            words: `At op ${Words.count(growth.op)} ${growth.words}.`
        };
    }

    static when(op) { return op ? `at op ${Words.count(op)}` : 'before the first op'; }
}
