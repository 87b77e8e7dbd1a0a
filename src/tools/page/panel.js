/* One allocator's part of the page: its heading, three pictures, and what the op did. */
'use strict';
/* global HeapMap, Moment, Plot, Story, Strip, Words */
/* exported Panel */

class Panel {
    constructor(section, view, heap) {
        Object.assign(this, {section, view, heap});
        this.plot = new Plot(this.part('.plot'), view, heap);
        this.map = new HeapMap(this.part('.map'), view, heap);
        this.strip = new Strip(this.part('.strip'), heap);
        this.say('h2 b', heap.name);
        this.say('.summary', Words.summary(heap));
        this.part('.summary').title = heap.layout || '';
        this.part('details').hidden = !heap.failure;
        this.part('details').open = view.heaps.length === 1;
        this.say('pre', heap.failure ? heap.failure.report : '');
    }

    part(selector) { return this.section.querySelector(selector); }

    say(selector, words) { this.part(selector).textContent = words; }

    /* The heap at the cursor. */
    get moment() {
        if (!this.known || this.known.t !== this.view.t)
            this.known = new Moment(this.heap, this.view.t);
        return this.known;
    }

    /* The piece that the reader has picked here, if any. */
    get picked() {
        const {picked} = this.view;

        return picked && picked.heap === this.heap ? picked.piece : undefined;
    }

    write() {
        const story = new Story(this.moment), reason = story.reason;

        this.say('.now', Words.moment(this.moment));
        this.say('.deed', story.deed);
        this.say('.why', reason.words);
        this.part('.why').classList.toggle('current', reason.isCurrent);
    }

    /* The words keep the most room that they have needed, or the plot would jump at every step. */
    holdRoom() {
        const story = this.part('.story');

        story.style.minHeight = `${story.getBoundingClientRect().height}px`;
    }

    releaseRoom() { this.part('.story').style.minHeight = ''; }

    /* Each kind of ring that is wanted, with its piece. */
    marks(pointed) {
        const {heap, moment} = this, hasFailed = heap.failure && moment.t >= heap.failure.op;
        const marks = [['victim', heap.victim], ['culprit', heap.culprit]];

        if (!hasFailed)
            marks.push(['left', moment.taken], ['op', moment.outcome]);
        marks.push(['pointed', pointed]);
        return marks.filter(([, piece]) => piece && piece.born !== undefined);
    }

    /* Places the pieces, so that the one under the mouse is known before any is drawn. */
    layOut() {
        this.map.layOut();
        this.strip.layOut(this.moment, this.view.focusOf(this.heap) || {low: 0});
    }

    draw(pointed) {
        const marks = this.marks(pointed);

        this.plot.draw(this.moment, marks);
        this.map.draw(this.moment, marks);
        this.strip.draw(this.moment, marks);
    }
}
