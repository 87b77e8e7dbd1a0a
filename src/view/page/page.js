/* The controls. Each changes `view`, and asks for a frame. */
'use strict';
/* global Trace, Heap, Panel, Chart, Words */

const element = id => document.getElementById(id);
const data = JSON.parse(element('data').textContent);
const trace = new Trace(data);
const heaps = data.allocators.map(it => new Heap(trace, it));
const failed = heaps.find(it => it.failure);
const ceiling =
    1.02 * Math.max(...heaps.flatMap(it => [it.top, ...it.culprits.map(row => it.high(row))]));
const view = {
    t: trace.peak,
    from: trace.first,
    to: trace.end + 1,
    low: 0,
    high: ceiling
};
const frame = {
    wanted: false,
    stale: true,
    playing: false
};
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const panels = heaps.map(heap => {
    const section = element('panel').content.firstElementChild.cloneNode(true);

    section.querySelector('b').textContent = heap.name;
    section.querySelector('span').textContent = Words.summary(heap);
    Object.assign(section.querySelector('pre'),
                  {hidden: !heap.failure, textContent: heap.failure ? heap.failure.report : ''});
    element('panels').append(section);
    return Object.assign(new Panel(section.querySelector('canvas'), view, heap),
                         {why: section.querySelector('.why')});
});
const pictures = [...panels, new Chart(element('chart'), view, trace, heaps)];

function explainGrowth(panel) {
    const {heap, why} = panel, t = heap.growths.filter(it => it <= view.t).pop();

    if (t !== panel.explained)
        why.textContent = t === undefined ? '' : Words.growth(heap, t, heap.gapsAt(t - 1));
    panel.explained = t;
    why.classList.toggle('now', t === view.t);
}

function render() {
    frame.wanted = false;
    element('op').textContent = Words.moment(trace, view.t);
    element('scrubber').value = view.t;
    element('play').textContent = frame.playing ? 'Pause' : 'Play';
    panels.forEach(explainGrowth);
    if (frame.stale)
        pictures.forEach(it => it.repaint());
    frame.stale = false;
    pictures.forEach(it => it.draw());
    if (frame.playing)
        playOn();
}

function request(stale) {
    frame.stale = frame.stale || stale;
    if (!frame.wanted)
        requestAnimationFrame(render);
    frame.wanted = true;
}

/* Each span keeps its length, if it can, when it is pushed back inside. */
function show(from, to, low, high) {
    const ops =
        clamp(to - from, Math.min(8, trace.end + 1 - trace.first), trace.end + 1 - trace.first);
    const bytes = clamp(high - low, Math.min(128, ceiling), ceiling);

    view.from = clamp((from + to - ops) / 2, trace.first, trace.end + 1 - ops);
    view.low = clamp((low + high - bytes) / 2, 0, ceiling - bytes);
    Object.assign(view, {to: view.from + ops, high: view.low + bytes});
    request(true);
}

function goTo(t) {
    const half = (view.to - view.from) / 2;

    view.t = clamp(Math.floor(t), trace.first, trace.end);
    if (view.t + 1 <= view.from || view.t >= view.to)
        show(view.t - half, view.t + half, view.low, view.high);
    request(false);
}

/* Playing crosses the view in about 15 seconds, or at three ops a second if that is slower. */
function playOn() {
    const now = performance.now(), perSecond = Math.max(3, (view.to - view.from) / 15);

    frame.owed += (now - frame.time) / 1000 * perSecond;
    frame.time = now;
    goTo(view.t + frame.owed);
    frame.owed %= 1;
    frame.playing = view.t < trace.end;
}

function zoom(t, address, timeFactor, addressFactor) {
    show(t + (view.from - t) * timeFactor, t + (view.to - t) * timeFactor,
         address + (view.low - address) * addressFactor,
         address + (view.high - address) * addressFactor);
}

function zoomOnOp(factor) {
    const row = trace.rowAt(view.t), block = trace.size[row] ? row : trace.taken[row];
    const address = heaps[0].address[block];

    zoom(view.t + 0.5,
         address >= view.low && address <= view.high ? address : (view.low + view.high) / 2, factor,
         factor);
}

function showBlocks(heap, rows, from, to) {
    const low = Math.min(...rows.map(row => heap.low(row))),
          high = Math.max(...rows.map(row => heap.high(row)));

    show(from, to, 2 * low - high, 2 * high - low);
}

function goToGrowth(direction) {
    const times = heaps.flatMap(it => it.growths).filter(t => (t - view.t) * direction > 0);

    if (times.length)
        goTo(times.reduce((a, b) => (a - b) * direction < 0 ? a : b));
}

const actions = {
    back: event => goTo(view.t - (event.shiftKey ? 100 : 1)),
    forward: event => goTo(view.t + (event.shiftKey ? 100 : 1)),
    earlier: () => goToGrowth(-1),
    later: () => goToGrowth(1),
    peak: () => goTo(trace.peak),
    in: () => zoomOnOp(0.5),
    out: () => zoomOnOp(2),
    all: () => show(trace.first, trace.end + 1, 0, ceiling),
    play() {
        Object.assign(frame, {playing: !frame.playing, time: performance.now(), owed: 0});
        goTo(frame.playing && view.t === trace.end ? trace.first : view.t);
    },
    failure() {
        const op = failed ? failed.failure.op : view.t;

        if (failed && failed.culprits.length)
            showBlocks(failed, failed.culprits, Math.max(trace.first, op - 30), op + 2);
        goTo(op);
    },
    theme() {
        document.documentElement.classList.toggle('dark');
        request(true);
    },
};

const keys = {
    'ArrowLeft': actions.back,
    'ArrowRight': actions.forward,
    ' ': actions.play,
    'G': actions.earlier,
    'g': actions.later,
    'p': actions.peak,
    'f': actions.failure,
    '+': actions.in,
    '=': actions.in,
    '-': actions.out,
    '0': actions.all,
    't': actions.theme,
    'Home': () => goTo(trace.first),
    'End': () => goTo(trace.end),
};

function point(panel, event) {
    const {t, address} = panel.locate(event.offsetX, event.offsetY), tip = element('tip');
    const inside = event.type !== 'pointerleave' && event.offsetX >= 74 && address >= view.low &&
                   address <= view.high && t < panel.heap.end + 1;
    const row = inside ? panel.heap.blockAt(t, address) : undefined;
    const hole = inside && row === undefined && panel.heap.holeAt(t, address);

    tip.hidden = row === undefined && !hole;
    tip.textContent = hole ? Words.hole(hole) : tip.hidden ? '' : Words.block(panel.heap, row);
    tip.style.left = `${Math.min(event.clientX + 14, window.innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${event.clientY + 16}px`;
    if (row !== panel.pointed)
        request(false);
    panel.pointed = row;
}

function drag(picture, event) {
    const ops = event.movementX / picture.width * (view.to - view.from);
    const bytes = picture.heap ? event.movementY / picture.height * (view.high - view.low) : 0;

    if (event.shiftKey || event.buttons !== 1)
        show(view.from - ops, view.to - ops, view.low + bytes, view.high + bytes);
    else if (event.offsetX < picture.mapLeft)
        goTo(clamp(picture.timeAt(event.offsetX), view.from, view.to - 0.01));
}

function listen(picture) {
    const on = (type, handler) => picture.canvas.addEventListener(type, handler, {passive: false});

    on('pointerdown', event => {
        picture.canvas.setPointerCapture(event.pointerId);
        drag(picture, event);
    });
    on('pointermove',
       event => event.buttons ? drag(picture, event) : picture.heap && point(picture, event));
    on('pointerleave', event => picture.heap && point(picture, event));
    on('dblclick', () => {
        const row = picture.pointed, life = trace.died[row] - trace.born[row];

        if (row !== undefined)
            showBlocks(picture.heap, [row], trace.born[row] - life / 4, trace.died[row] + life / 4);
    });
    on('wheel', event => {
        const factor =
            2 ** clamp((event.deltaY || event.deltaX) / (event.deltaMode ? 6 : 200), -1, 1);
        const at = picture.heap ? picture.locate(event.offsetX, event.offsetY)
                                : {t: picture.timeAt(event.offsetX), address: 0};

        event.preventDefault();
        zoom(at.t, at.address, event.offsetX < picture.mapLeft ? factor : 1,
             picture.heap ? factor : 1);
    });
}

document.title = element('title').textContent = trace.name;
document.documentElement.classList.toggle('dark',
                                          matchMedia('(prefers-color-scheme: dark)').matches);
document.querySelectorAll('.failed').forEach(it => it.hidden = !failed);
document.querySelectorAll('.walked').forEach(it => it.hidden = !heaps.some(heap => heap.walks));
Object.assign(element('scrubber'),
              {min: trace.first, max: trace.end, oninput: event => goTo(+event.target.value)});
Object.entries(actions).forEach(([id, action]) => element(id).addEventListener('click', action));
document.addEventListener('keydown', event => {
    const pressesButton = event.key === ' ' && event.target.matches('button:focus-visible');

    if (keys[event.key] && !event.ctrlKey && !event.metaKey && !event.altKey && !pressesButton) {
        event.preventDefault();
        keys[event.key](event);
    }
});
window.addEventListener('resize', () => request(true));
pictures.forEach(listen);
actions.failure();
render();
