// The visible part of an axis, and the gestures that move it.
import { button, element, fill } from "./dom.js";

const DRAG_PIXELS = 4;
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800,
    21600, 43200, 86400].map(seconds => seconds * 1e9);

export class Viewport {
    /**
     * @param {() => DOMRect} plot Where on the screen the axis lies.
     * @param {number} narrowest
     * @param {() => void} draw
     */
    constructor(plot, narrowest, draw) {
        this.plot = plot;
        this.narrowest = narrowest;
        this.draw = draw;
        this.first = this.from = 0;
        this.last = this.to = 1;
        this.dragged = false;
        this.drawPending = false;
    }

    get width() {
        return this.to - this.from;
    }

    /**
     * @param {number} first
     * @param {number} last
     */
    setLimits(first, last) {
        const margin = Math.max((last - first) / 100, this.narrowest / 2);
        this.first = first - margin;
        this.last = last + margin;
        this.show(this.first, this.last);
    }

    /**
     * @param {number} from
     * @param {number} to
     */
    show(from, to) {
        const width = Math.min(Math.max(to - from, this.narrowest), this.last - this.first);
        this.from = Math.max(this.first, Math.min((from + to - width) / 2, this.last - width));
        this.to = this.from + width;
        this.redraw();
    }

    redraw() {
        if (this.drawPending) return;
        this.drawPending = true;
        requestAnimationFrame(() => {
            this.drawPending = false;
            this.draw();
        });
    }

    /** @param {number} clientX */
    valueAt(clientX) {
        const { left, width } = this.plot();
        return this.from + this.width * (clientX - left) / width;
    }

    /**
     * @param {number} factor Below 1 zooms in.
     * @param {number} around
     */
    zoom(factor, around = this.from + this.width / 2) {
        const scale = Math.max(factor, this.narrowest / this.width);
        this.show(around - (around - this.from) * scale, around + (this.to - around) * scale);
    }

    /** @param {number} share Of the visible width. */
    pan(share) {
        this.show(this.from + this.width * share, this.to + this.width * share);
    }

    /**
     * Round values in view, and the step between them.
     * @param {number} pixels The axis's length.
     * @param {number} [clockOffset] Given, `value + clockOffset` is round as a time of day.
     */
    ticks(pixels, clockOffset) {
        const least = Math.max(1, this.width * 110 / Math.max(pixels, 110));
        const power = 10 ** Math.floor(Math.log10(least));
        const steps = clockOffset !== undefined && least > 1e9 ? CLOCK_STEPS : [];
        const step = [...steps, power, 2 * power, 5 * power].find(s => s >= least) || 10 * power;
        const offset = (clockOffset || 0) % step;
        const first = Math.ceil((this.from + offset) / step) * step - offset;
        const length = Math.floor((this.to - first) / step) + 1;
        return { step, values: Array.from({ length }, (_, i) => first + i * step) };
    }

    /**
     * @param {string} key
     * @param {number | undefined} pointerX Zooming keeps what is under it in place.
     * @returns {boolean} Whether the key is one of its own.
     */
    press(key, pointerX) {
        const around = pointerX === undefined ? undefined : this.valueAt(pointerX);
        if (["w", "+", "="].includes(key)) this.zoom(0.5, around);
        else if (["s", "-"].includes(key)) this.zoom(2, around);
        else if (["a", "arrowleft"].includes(key)) this.pan(-0.2);
        else if (["d", "arrowright"].includes(key)) this.pan(0.2);
        else if (["0", "escape"].includes(key)) this.show(this.first, this.last);
        else return false;
        return true;
    }
}

/**
 * @param {Viewport} viewport
 * @param {PointerEvent} down
 */
function selectRange(viewport, down) {
    const { top, height, left, right } = viewport.plot();
    const band = element("div", "");
    const ended = new AbortController();
    let [low, high] = [down.clientX, down.clientX];
    const stop = () => {
        ended.abort();
        band.remove();
    };
    band.id = "selection";
    viewport.dragged = false;
    addEventListener("pointermove", ({ clientX }) => {
        low = Math.max(left, Math.min(down.clientX, clientX));
        high = Math.min(right, Math.max(down.clientX, clientX));
        viewport.dragged = high - low > DRAG_PIXELS;
        Object.assign(band.style, {
            top: `${top}px`, height: `${height}px`, left: `${low}px`, width: `${high - low}px`,
        });
        document.body.append(band);
    }, { signal: ended.signal });
    addEventListener("pointercancel", stop, { signal: ended.signal });
    addEventListener("pointerup", () => {
        stop();
        if (viewport.dragged) viewport.show(viewport.valueAt(low), viewport.valueAt(high));
    }, { signal: ended.signal });
}

/**
 * A plain scroll is left to the page. A pinch arrives as a scroll with Ctrl.
 * @param {Viewport} viewport
 * @param {WheelEvent} event
 */
function turnWheel(viewport, event) {
    const pixels = event.deltaMode ? 30 : 1;
    if (event.ctrlKey || event.metaKey) {
        viewport.zoom(Math.exp(event.deltaY * pixels / 200), viewport.valueAt(event.clientX));
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        viewport.pan((event.deltaX || event.deltaY) * pixels / viewport.plot().width);
    } else {
        return;
    }
    event.preventDefault();
}

/**
 * @param {Viewport} viewport
 * @param {HTMLElement} chart
 * @param {HTMLElement} buttons
 */
export function addZoomControls(viewport, chart, buttons) {
    chart.addEventListener("wheel", event => turnWheel(viewport, event), { passive: false });
    chart.addEventListener("pointerdown", event => {
        if (!event.button && event.target instanceof HTMLCanvasElement)
            selectRange(viewport, event);
    });
    new ResizeObserver(() => viewport.redraw()).observe(chart);
    fill(buttons, [["+", "Zoom in", "w"], ["−", "Zoom out", "s"], ["All", "Show all", "0"]].map(
        ([label, hint, key]) => button(label, `${hint} (${key.toUpperCase()})`,
            () => viewport.press(key, undefined))));
}
