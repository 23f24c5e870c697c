// Draws one row of the timeline on its canvas.
import { freshContext, themeColour } from "./dom.js";
import { duration, instant } from "./format.js";
import { lookOf, patternOf } from "./palette.js";

const TEXT_PADDING = 5;

export class Painter {
    /**
     * @param {HTMLCanvasElement} canvas
     * @param {import("./zoom.js").Viewport} viewport
     */
    constructor(canvas, viewport) {
        this.viewport = viewport;
        this.width = canvas.clientWidth;
        this.height = canvas.clientHeight;
        this.context = freshContext(canvas, this.width, this.height);
    }

    /** @param {number} ns */
    xOf(ns) {
        const x = this.width * (ns - this.viewport.from) / this.viewport.width;
        return Math.max(-2, Math.min(x, this.width + 2));
    }

    /**
     * Those in view, on whole pixels. One that is narrower than a pixel gets one, as a sliver.
     * @param {Span[]} spans
     */
    place(spans) {
        return spans.filter(span => span.end > this.viewport.from && span.begin < this.viewport.to)
            .map(span => {
                const left = this.xOf(span.begin), right = this.xOf(span.end);
                const x = Math.round(left), width = Math.max(1, Math.round(right) - x);
                return { span, x, width, sliver: right - left < 0.5 };
            });
    }

    /**
     * Writes the first of the texts that fits.
     * @param {string[]} texts
     * @param {number} x
     * @param {number} width
     * @param {{colour: string, ink: string}} look
     */
    caption(texts, x, width, look) {
        const { context } = this;
        const room = width - 2 * TEXT_PADDING;
        const text = room > 8 && texts.find(each => context.measureText(each).width <= room);
        if (!text) return;
        const textWidth = context.measureText(text).width;
        const left = x + (width - textWidth) / 2;
        context.fillStyle = look.colour;
        context.fillRect(left - 4, this.height / 2 - 7, textWidth + 8, 14);
        context.fillStyle = look.ink;
        context.fillText(text, left, this.height / 2 + 0.5);
    }

    axis() {
        const { step, values } = this.viewport.ticks(this.width);
        this.context.fillStyle = themeColour("quiet");
        for (const value of values) {
            const x = Math.round(this.xOf(value)), text = instant(value, step);
            this.context.fillRect(x, 3, 1, this.height);
            if (x + 4 + this.context.measureText(text).width < this.width)
                this.context.fillText(text, x + 4, this.height / 2);
        }
    }

    /**
     * @param {Span[]} phases
     * @param {string} blamed The phase that the verdict is about.
     * @param {{colour: string, ink: string}} [blamedLook]
     */
    phases(phases, blamed, blamedLook) {
        const plain = { colour: themeColour("line"), ink: themeColour("ink") };
        const strong = blamedLook || { colour: themeColour("ink"), ink: themeColour("card") };
        for (const { span, x, width } of this.place(phases)) {
            const look = span.state === blamed ? strong : plain;
            this.context.fillStyle = look.colour;
            this.context.fillRect(x, 4, Math.max(1, width - 1), this.height - 8);
            this.caption([`${span.state} ${duration(span.end - span.begin)}`, span.state],
                x, width, look);
        }
    }

    /** @param {Span[]} phases */
    boundaries(phases) {
        this.context.fillStyle = themeColour("faint");
        for (const ns of new Set(phases.flatMap(phase => [phase.begin, phase.end])))
            this.context.fillRect(Math.round(this.xOf(ns)) - 1, 0, 1, this.height);
    }

    /**
     * @param {Span[]} spans
     * @param {number} inset From the row's top and bottom.
     * @param {(span: Span) => string[]} [captions] Without them, all but time on a CPU is pale.
     */
    bars(spans, inset, captions) {
        const { context } = this;
        for (const { span, x, width, sliver } of this.place(spans)) {
            const height = span.state === "idle" ? 2 : this.height - 2 * inset;
            const pale = sliver || !captions && !["running", "idle"].includes(span.state);
            context.globalAlpha = pale ? 0.4 : 1;
            context.fillStyle = patternOf(span.state);
            context.fillRect(x, (this.height - height) / 2, width, height);
            if (captions && span.state !== "idle")
                this.caption(captions(span), x, width, lookOf(span.state));
        }
        context.globalAlpha = 1;
    }

    /** @param {number | undefined} ns */
    mark(ns) {
        if (ns === undefined) return;
        this.context.fillStyle = themeColour("alarm");
        this.context.fillRect(Math.round(this.xOf(ns)) - 1, 0, 2, this.height);
    }

    /** @param {Span[]} spans */
    underline(spans) {
        this.context.fillStyle = themeColour("ink");
        for (const { x, width } of this.place(spans))
            this.context.fillRect(x, this.height - 4, width, 3);
    }
}
