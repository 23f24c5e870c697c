// One episode's timeline: its phases, its critical path and a lane for each thread.
import { addTooltip, byId, element, fill } from "./dom.js";
import { duration, instant } from "./format.js";
import { Painter } from "./painter.js";
import { causeTag, lookOf } from "./palette.js";
import { layOut } from "./rows.js";
import { Flag, phaseNames, report } from "./trace.js";
import { Viewport, addZoomControls } from "./zoom.js";

const NARROWEST_NS = 100;
const POINTER_PIXELS = 3;

export const PHASE_MEANINGS = Object.fromEntries(report.phases.map(p => [p.name, p.meaning]));

/**
 * From the fullest to the shortest.
 * @param {Span} span
 * @param {string} who
 */
function captionsOf(span, who = "") {
    const state = `${span.state} ${duration(span.end - span.begin)}`;
    const waiting = span.state === "runqueue";
    const cpu = span.cpu < 0 ? "" : ` ${waiting ? "for" : "on"} CPU ${span.cpu}`;
    const label = span.label ? `${waiting ? ", behind" : " ·"} ${span.label}` : "";
    return [who + state + cpu + label, who + state + label, state + label, who + state, state,
        span.state];
}

/** @param {Span} span */
function describeSpan(span) {
    const step = Math.max(1, (span.end - span.begin) / 100);
    return [
        element("span", "", causeTag(span.state, "hatching"),
            ` for ${duration(span.end - span.begin)}`),
        lookOf(span.state).meaning + (span.cpu < 0 ? "" : ` (CPU ${span.cpu})`),
        span.label && span.state === "runqueue" ? `mostly behind ${span.label}` : span.label,
        `from ${instant(span.begin, step)} to ${instant(span.end, step)}`,
    ];
}

/** @param {Span[]} spans */
function timeByState(spans) {
    /** @type {Record<string, number>} */
    const sums = {};
    for (const { state, begin, end } of spans) sums[state] = (sums[state] || 0) + end - begin;
    return sums;
}

/** @param {Lane} lane */
function describeLane(lane) {
    const facts = [];
    if (lane.stillAwaited) facts.push("The VM is still waiting for it.");
    else if (lane.waitedFor) facts.push("The VM waited for it.");
    if (lane.arrive !== undefined) facts.push(`Stopped after ${duration(lane.arrive)}.`);
    if (lane.resume !== undefined) facts.push(`Ran ${duration(lane.resume)} after its release.`);
    return facts.join(" ");
}

export class TimelineChart {
    constructor() {
        this.box = byId("timeline");
        this.viewport = new Viewport(() => this.plot(), NARROWEST_NS, () => this.draw());
        /** @type {{canvas: HTMLCanvasElement, paint: (painter: Painter) => void}[]} */
        this.painted = [];
        addZoomControls(this.viewport, this.box, byId("timeline-zoom"));
        this.box.addEventListener("scroll", () => this.viewport.redraw());
    }

    plot() {
        const { x, width } = byId("timeline-plot").getBoundingClientRect();
        const { y, height } = this.box.getBoundingClientRect();
        return new DOMRect(x, y, width, height);
    }

    /**
     * @param {Span[]} spans
     * @param {MouseEvent} event
     */
    spanAt(spans, { clientX }) {
        const at = this.viewport.valueAt(clientX);
        const slack = this.viewport.valueAt(clientX + POINTER_PIXELS) - at;
        return spans.find(span => span.begin <= at && at < span.end) ||
            spans.find(span => span.begin - slack <= at && at < span.end + slack);
    }

    /**
     * @param {string} name
     * @param {Span[]} spans A click zooms to one.
     * @param {(span: Span) => (string | Node)[]} describe
     * @param {(painter: Painter) => void} paint
     */
    addRow(name, spans, describe, paint) {
        const canvas = element("canvas", "zoomable");
        const label = element("div", "name", element("span", "", name));
        label.title = name;
        this.painted.push({ canvas, paint });
        addTooltip(canvas, event => {
            const span = this.spanAt(spans, event);
            return span ? describe(span) : [];
        });
        canvas.addEventListener("click", event => {
            const span = this.spanAt(spans, event);
            if (!span || this.viewport.dragged) return;
            const margin = (span.end - span.begin) / 10;
            this.viewport.show(span.begin - margin, span.end + margin);
        });
        return element("div", "lane", label, canvas);
    }

    /**
     * @param {import("./rows.js").Row} row
     * @param {Span[]} phases
     */
    addLane(row, phases) {
        const { tid } = row.lane;
        const tall = row.leading;
        const line = this.addRow(row.name, row.spans,
            span => [...describeSpan(span), `${row.name}: ${describeLane(row.lane)}`],
            painter => {
                painter.boundaries(phases);
                painter.bars(row.spans, 4, tall ? captionsOf : undefined);
                painter.underline(row.critical);
            });
        if (tid && row.lane.name) line.children[0].append(element("small", "", String(tid)));
        line.dataset.tid = String(tid);
        line.classList.toggle("tall", tall);
        line.classList.toggle("culprit", row.culprit);
        return line;
    }

    /**
     * @param {ReturnType<typeof layOut>} layout
     * @param {Episode} episode
     */
    addPinned({ phases, collection, critical, rows, delayEnd }, episode) {
        const { flags, detail } = episode;
        const verdict = flags & Flag.ABNORMAL && detail && detail.verdicts[0];
        const blamed = verdict ? phaseNames[verdict.phase] : "";
        const names = new Map(rows.map(row => [row.lane.tid, `${row.name}: `]));
        names.delete(0);
        const lines = [this.addRow("Phase", phases,
            ({ state, begin, end }) => [`${state} ${duration(end - begin)}`, PHASE_MEANINGS[state]],
            painter => painter.phases(phases, blamed,
                critical.length ? undefined : lookOf(episode.verdict)))];
        if (collection.length) lines.push(this.addRow("GC phases, by size", collection,
            ({ state, begin, end }) => [`${state} ${duration(end - begin)}`,
                "its share of the pause; the collector does not say when it ran"],
            painter => painter.phases(collection, collection[0].state, lookOf("work"))));
        if (critical.length) lines.push(this.addRow("Critical path", critical,
            span => [...describeSpan(span), `${names.get(span.tid) || ""}on the critical path`],
            painter => {
                painter.boundaries(phases);
                painter.bars(critical, 3, span => captionsOf(span, names.get(span.tid)));
                painter.mark(delayEnd);
            }));
        for (const line of lines) line.classList.add("tall");
        return element("div", "pinned", this.addRow("", [], () => [], p => p.axis()), ...lines);
    }

    /** @param {Episode} episode */
    open(episode) {
        const layout = layOut(episode);
        const { phases, collection, critical, rows } = layout;
        const states = new Set([...critical, ...rows.flatMap(row => row.spans)].map(s => s.state));
        this.painted = [];
        fill(byId("lanes"), [
            this.addPinned(layout, episode),
            ...rows.map(row => this.addLane(row, phases)),
        ]);
        fill(byId("states"), [...states].map(state => causeTag(state, "hatching")));
        if (states.has("not delay")) byId("states").append(element("span", "mark", "delay ends"));
        if (rows.some(row => row.critical.length))
            byId("states").append(element("span", "underlined", "on the critical path"));
        byId("lanes").dataset.path = JSON.stringify(timeByState(critical));
        this.box.scrollTop = 0;
        this.viewport.setLimits(Math.min(0, ...phases.map(phase => phase.begin)),
            Math.max(0, ...[...phases, ...collection].map(phase => phase.end)));
    }

    draw() {
        const { top, bottom } = this.box.getBoundingClientRect();
        const visible = this.painted.filter(({ canvas }) => {
            const place = canvas.getBoundingClientRect();
            return place.bottom > top - 100 && place.top < bottom + 100;
        });
        for (const { canvas, paint } of visible) paint(new Painter(canvas, this.viewport));
        byId("timeline-range").textContent = `${duration(this.viewport.width)} in view`;
    }
}
