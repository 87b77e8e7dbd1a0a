/* Puts the page together, and draws a frame whenever the view has changed. */
'use strict';
/* global Chart, Heap, Jumps, Panel, Player, Tip, Trace, View, Words */
/* global listenToControls, listenToMouse, listenToTouch */

const element = id => document.getElementById(id);
const copyOf = id => element(id).content.firstElementChild.cloneNode(true);
const frame = {
    wanted: false,
    moved: true
};

const data = JSON.parse(element('data').textContent);
const trace = new Trace(data);
const heaps = data.allocators.map(it => new Heap(trace, it));
const view = new View(trace, heaps, requestFrame);
const panels = heaps.map(addPanel);
const chart = new Chart(element('chart'), view);
const tip = new Tip(element('tip'), panels);
const jumps = new Jumps(view, panels);
const player = new Player(view);

function addPanel(heap, index) {
    const section = copyOf('panel'), entry = copyOf('entry');

    entry.querySelector('span').textContent = heap.name;
    for (const it of [section, entry])
        it.style.setProperty('--heap', `var(--heap-${index})`);
    element('panels').append(section);
    element('key').append(entry);
    return new Panel(section, view, heap);
}

function requestFrame(moved) {
    frame.moved = frame.moved || moved;
    if (!frame.wanted)
        requestAnimationFrame(render);
    frame.wanted = true;
}

/* The words come first, since their length decides how much room the pictures have. */
function render() {
    const {moved} = frame;

    Object.assign(frame, {wanted: false, moved: false});
    element('op').textContent = Words.cursor(trace, view.t);
    element('scrubber').value = view.t;
    element('play').textContent = player.playing ? 'Pause' : 'Play';
    panels.forEach(it => it.write());
    panels.forEach(it => it.holdRoom());
    for (const timeline of [chart, ...panels.map(it => it.plot)])
        if (moved || timeline.isResized)
            timeline.repaint();
    panels.forEach(it => it.layOut());

    const subject = tip.subject;

    panels.forEach(it => it.draw(subject && subject.heap === it.heap ? subject.piece : undefined));
    chart.draw();
    tip.show(subject);
    player.advance();
}

/* Each class names what the page must have for those parts of it to show. */
function hideWhatIsLacking() {
    const has = {
        walked: heaps.some(it => it.walks || it.hasOwnPages),
        linked: heaps.some(it => it.lists.linked),
        mapped: heaps.some(it => it.space.runs.length),
        failed: jumps.failed.length,
        harmed: heaps.some(it => it.victim),
        caused: jumps.causes.length,
    };

    for (const [name, isSo] of Object.entries(has))
        document.querySelectorAll(`.${name}`).forEach(it => it.hidden = !isSo);
}

function start() {
    const resizes = new ResizeObserver(() => requestFrame(false));

    document.title = element('title').textContent = trace.name;
    document.documentElement.classList.toggle('dark',
                                              matchMedia('(prefers-color-scheme: dark)').matches);
    document.body.classList.toggle('crowded', heaps.length > 2);
    hideWhatIsLacking();
    listenToControls(view, jumps, player, tip);
    for (const picture of [chart, ...panels.flatMap(it => [it.plot, it.map, it.strip])]) {
        listenToMouse(view, picture, tip);
        listenToTouch(view, picture, tip);
        resizes.observe(picture.canvas);
    }
    window.addEventListener('scroll', () => requestFrame(false));
    window.addEventListener('resize', () => {
        panels.forEach(it => it.releaseRoom());
        requestFrame(true);
    });
    jumps.toFailure(Math.min(...jumps.failed.map(it => it.failure.op)));
    render();
}

start();
