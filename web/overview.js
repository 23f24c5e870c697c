// Every safepoint over time, on a logarithmic scale.
import { addTooltip, byId, freshContext, themeColour } from "./dom.js";
import { calendarDay, clockTime, duration, grouped, instant } from "./format.js";
import { causeTag, drawMarker } from "./palette.js";
import { Flag, beginTime, isTimed, jvmName, linkTo, operationName } from "./trace.js";
import { report, severity, standsOut } from "./trace.js";
import { Viewport, addZoomControls } from "./zoom.js";

const MARGIN = { left: 56, top: 8, bottom: 22 };
const POINTER_REACH = 14;

/** @param {Pause} pause */
function positionOf(pause) {
    return isTimed ? pause.begin : pause.number;
}

/**
 * @param {number} value
 * @param {number} step
 */
function overviewTick(value, step) {
    if (!isTimed) return `no. ${grouped(value)}`;
    if (report.startMs === undefined || step < 1e6) return instant(value, step);
    const ms = Math.round(report.startMs + value / 1e6);
    if (step >= 864e11 || ms % 864e5 === 0) return calendarDay(ms);
    return clockTime(ms, step < 1e9);
}

/** @param {Pause} pause */
function describePause(pause) {
    const verdict = pause.detail && pause.detail.verdicts[0];
    return [
        `${duration(pause.length)} ${operationName(pause)}` +
            (pause.delay > 1.05 * pause.length ? `, ${duration(pause.delay)} of delay` : ""),
        `${beginTime(pause)}${report.jvms.count > 1 ? `, ${jvmName(pause.jvm)}` : ""}`,
        standsOut(pause) ? causeTag(pause.kind) : "",
        verdict ? verdict.text : "",
    ];
}

export class Overview {
    /** @param {Pause[]} all */
    constructor(all) {
        this.canvas = /** @type {HTMLCanvasElement} */ (byId("scatter"));
        this.viewport = new Viewport(() => this.plot(), isTimed ? 1e4 : 10, () => this.draw());
        /** @type {Pause[]} */
        this.shown = [];
        /** @type {Pause | undefined} */
        this.chosen = undefined;
        /** @type {{x: number, y: number, pause: Pause}[]} */
        this.drawn = [];
        this.setPauses(all);

        const { least, most, first, last } = this.extent();
        this.lowPower = Math.floor(Math.log10(Math.min(least, most)));
        this.highPower = Math.max(Math.log10(most) + 0.15, this.lowPower + 1);
        this.viewport.setLimits(first, last);
        addZoomControls(this.viewport, this.canvas, byId("overview-zoom"));
        addTooltip(this.canvas, event => {
            const pause = this.pauseAt(event);
            this.canvas.style.cursor = pause ? "pointer" : "";
            return pause ? describePause(pause) : [];
        });
        this.canvas.addEventListener("click", event => {
            const pause = this.pauseAt(event);
            if (pause && !this.viewport.dragged) location.hash = linkTo(pause);
        });
    }

    /** @param {Pause[]} pauses */
    setPauses(pauses) {
        this.shown = isTimed ? pauses.filter(pause => !(pause.flags & Flag.UNTIMED)) : pauses;
        this.viewport.redraw();
    }

    extent() {
        let [least, most, first, last] = [Infinity, 1000, Infinity, -Infinity];
        for (const pause of this.shown) {
            if (pause.length > 0) least = Math.min(least, pause.length);
            most = Math.max(most, severity(pause));
            first = Math.min(first, positionOf(pause));
            last = Math.max(last, positionOf(pause));
        }
        if (isTimed && first <= (report.duration || 0))
            [first, last] = [Math.min(first, 0), Math.max(last, report.duration || 0)];
        return { least, most, first, last };
    }

    gridLines() {
        const powers = this.highPower - this.lowPower;
        const factors = powers < 2 ? [1, 2, 5] : [1];
        const lines = [];
        for (let power = this.lowPower; power <= this.highPower; power += powers > 8 ? 2 : 1)
            lines.push(...factors.map(factor => factor * 10 ** power));
        return lines.filter(ns => Math.log10(ns) <= this.highPower);
    }

    plot() {
        const { x, y, width, height } = this.canvas.getBoundingClientRect();
        return new DOMRect(x + MARGIN.left, y + MARGIN.top, Math.max(1, width - MARGIN.left),
            height - MARGIN.top - MARGIN.bottom);
    }

    /** @param {MouseEvent} event */
    pauseAt({ offsetX, offsetY }) {
        let nearest, distance = POINTER_REACH;
        for (const { x, y, pause } of this.drawn) {
            const away = Math.hypot(x - offsetX, y - offsetY);
            if (away <= distance) [nearest, distance] = [pause, away];
        }
        return nearest;
    }

    draw() {
        const { width, height } = this.plot();
        const { clientWidth, clientHeight } = this.canvas;
        const context = freshContext(this.canvas, clientWidth, clientHeight);
        const { from, width: span } = this.viewport;
        const powers = this.highPower - this.lowPower;
        /** @param {number} value */
        const xOf = value => MARGIN.left + width * (value - from) / span;
        /** @param {number} ns */
        const yOf = ns => MARGIN.top +
            height * Math.min(1, (this.highPower - Math.log10(Math.max(ns, 1))) / powers);

        this.drawAxes(context, xOf, yOf);
        this.drawn = [];
        this.drawPoints(context, xOf, yOf, false);
        this.drawPoints(context, xOf, yOf, true);
        if (!this.chosen || xOf(positionOf(this.chosen)) < MARGIN.left) return;
        context.strokeStyle = themeColour("ink");
        context.lineWidth = 1.5;
        context.beginPath();
        context.arc(xOf(positionOf(this.chosen)), yOf(severity(this.chosen)), 8, 0, 2 * Math.PI);
        context.stroke();
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {(value: number) => number} xOf
     * @param {(ns: number) => number} yOf
     */
    drawAxes(context, xOf, yOf) {
        const { width, height } = this.plot();
        const [line, quiet] = [themeColour("line"), themeColour("quiet")];
        const dayOffset = isTimed && report.startMs !== undefined ?
            report.startMs % 864e5 * 1e6 : undefined;
        const { step, values } = this.viewport.ticks(width, dayOffset);
        context.textAlign = "right";
        for (const ns of this.gridLines()) {
            context.fillStyle = line;
            context.fillRect(MARGIN.left, Math.round(yOf(ns)), width, 1);
            context.fillStyle = quiet;
            context.fillText(instant(ns, Infinity), MARGIN.left - 8, yOf(ns));
        }
        context.textAlign = "center";
        for (const value of values) {
            context.fillRect(Math.round(xOf(value)), MARGIN.top + height, 1, 4);
            if (xOf(value) < MARGIN.left + width - 30)
                context.fillText(overviewTick(value, step), xOf(value), MARGIN.top + height + 14);
        }
    }

    /**
     * Draws one point of a kind in each cell of 2 by 2 pixels: the others would be hidden.
     * @param {CanvasRenderingContext2D} context
     * @param {(value: number) => number} xOf
     * @param {(ns: number) => number} yOf
     * @param {boolean} marked
     */
    drawPoints(context, xOf, yOf, marked) {
        const { from, to } = this.viewport;
        /** @type {Map<number, string>} */
        const cells = new Map();
        context.fillStyle = themeColour("faint");
        for (const pause of this.shown) {
            const position = positionOf(pause);
            if (standsOut(pause) !== marked) continue;
            if (position < from || position > to) continue;
            const x = xOf(position), y = yOf(severity(pause));
            const cell = (x >> 1) * 1024 + (y >> 1);
            const covered = cells.get(cell) === pause.kind;
            if (!covered || pause.detail) this.drawn.push({ x, y, pause });
            if (covered) continue;
            cells.set(cell, pause.kind);
            if (marked) drawMarker(context, pause.kind, x, y);
            else context.fillRect(x - 1.5, y - 1.5, 3, 3);
            if (marked && pause.flags & Flag.HANDSHAKE) context.fillRect(x - 6, y + 6, 12, 2);
        }
    }
}
