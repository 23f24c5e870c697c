// Every episode over time, on a logarithmic scale.
import { addTooltip, byId, freshContext, themeColour } from "./dom.js";
import { calendarDay, clockTime, duration, grouped, instant } from "./format.js";
import { drawHeap } from "./heap.js";
import { causeTag, drawMarker } from "./palette.js";
import { narrow, scope } from "./scope.js";
import { Flag, beginTime, isTimed, jvmName, linkTo, operationName } from "./trace.js";
import { positionOf, report, severity, standsOut } from "./trace.js";
import { Viewport, addZoomControls } from "./zoom.js";

const MARGIN = { left: 56, top: 8, bottom: 22 };
const POINTER_REACH = 14;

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

/** @param {Episode} episode */
function describeEpisode(episode) {
    const verdict = episode.detail && episode.detail.verdicts[0];
    return [
        `${duration(episode.length)} ${operationName(episode)}` +
            (episode.delay > 1.05 * episode.length ? `, ${duration(episode.delay)} of delay` : ""),
        `${beginTime(episode)}${report.jvms.count > 1 ? `, ${jvmName(episode.jvm)}` : ""}`,
        standsOut(episode) ? causeTag(episode.verdict) : "",
        verdict ? verdict.text : "",
    ];
}

export class Overview {
    /** @param {Episode[]} all */
    constructor(all) {
        this.canvas = /** @type {HTMLCanvasElement} */ (byId("scatter"));
        this.viewport = new Viewport(() => this.plot(), isTimed ? 1e4 : 10, () => this.draw());
        /** @type {Episode[]} */
        this.shown = [];
        /** @type {Episode | undefined} */
        this.chosen = undefined;
        /** @type {{x: number, y: number, episode: Episode}[]} */
        this.drawn = [];
        this.setEpisodes(all);

        const { least, most, first, last } = this.extent();
        this.lowPower = Math.floor(Math.log10(Math.min(least, most)));
        this.highPower = Math.max(Math.log10(most) + 0.15, this.lowPower + 1);
        this.viewport.setLimits(first, last);
        addZoomControls(this.viewport, this.canvas, byId("overview-zoom"));
        addTooltip(this.canvas, event => {
            const episode = this.episodeAt(event);
            this.canvas.style.cursor = episode ? "pointer" : "";
            return episode ? describeEpisode(episode) : [];
        });
        this.canvas.addEventListener("click", event => {
            const episode = this.episodeAt(event);
            if (episode && !this.viewport.dragged) location.hash = linkTo(episode);
        });
    }

    /** @param {Episode[]} episodes */
    setEpisodes(episodes) {
        const timed = episodes.filter(episode => !(episode.flags & Flag.UNTIMED));
        this.shown = isTimed ? timed : episodes;
        this.viewport.redraw();
    }

    extent() {
        let [least, most, first, last] = [Infinity, 1000, Infinity, -Infinity];
        for (const episode of this.shown) {
            if (episode.length > 0) least = Math.min(least, episode.length);
            most = Math.max(most, severity(episode));
            first = Math.min(first, positionOf(episode));
            last = Math.max(last, positionOf(episode));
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
    episodeAt({ offsetX, offsetY }) {
        let nearest, distance = POINTER_REACH;
        for (const { x, y, episode } of this.drawn) {
            const away = Math.hypot(x - offsetX, y - offsetY);
            if (away <= distance) [nearest, distance] = [episode, away];
        }
        return nearest;
    }

    /** What is in view is what the rest of the page is about. */
    shareRange() {
        const { from, to, first, last } = this.viewport;
        const range = to - from < 0.999 * (last - first) ? { from, to } : undefined;
        if (JSON.stringify(range) !== JSON.stringify(scope.range)) narrow({ range });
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

        this.shareRange();
        this.drawAxes(context, xOf, yOf);
        drawHeap(xOf, MARGIN.left);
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
        for (const episode of this.shown) {
            const position = positionOf(episode);
            if (standsOut(episode) !== marked) continue;
            if (position < from || position > to) continue;
            const x = xOf(position), y = yOf(severity(episode));
            const cell = (x >> 1) * 1024 + (y >> 1);
            const covered = cells.get(cell) === episode.verdict;
            if (!covered || episode.detail) this.drawn.push({ x, y, episode });
            if (covered) continue;
            cells.set(cell, episode.verdict);
            if (marked) drawMarker(context, episode.verdict, x, y);
            else context.fillRect(x - 1.5, y - 1.5, 3, 3);
            if (marked && !episode.kind.stopsTheWorld) context.fillRect(x - 6, y + 6, 12, 2);
        }
    }
}
