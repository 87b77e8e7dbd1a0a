/* Playing crosses the view in about 15 seconds, or at three ops a second if that is slower. */
'use strict';
/* exported Player */

class Player {
    constructor(view) { Object.assign(this, {view, playing: false}); }

    toggle() {
        const {view} = this, {first, end} = view.trace;

        Object.assign(this, {playing: !this.playing, time: performance.now(), owed: 0});
        view.goTo(this.playing && view.t === end ? first : view.t);
    }

    /* Called after each frame. */
    advance() {
        const {view} = this, now = performance.now();

        if (!this.playing)
            return;
        this.owed += (now - this.time) / 1000 * Math.max(3, view.ops / 15);
        this.time = now;
        view.jumpTo(view.t + this.owed);
        this.owed %= 1;
        this.playing = view.t < view.trace.end;
    }
}
