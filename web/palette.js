// How each cause looks. The colours start from Okabe and Ito's, and none has to be told by its hue
// alone: each has its own marker in the overview and its own hatching in the timeline.
import { element, freshContext } from "./dom.js";
import { report } from "./trace.js";

/**
 * @typedef {object} Look
 * @property {string} colour
 * @property {string} ink For text on that colour.
 * @property {string} marker An SVG path around the origin.
 * @property {string} hatch An SVG path in a tile of 8 by 8.
 * @property {string} [meaning] That of a cause comes with the report.
 */

const DISC = "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0";
const SQUARE = "M-3.7-3.7h7.4v7.4h-7.4z";
const DIAMOND = "M0-5L5 0L0 5L-5 0z";

/** @type {Record<string, Look>} */
const LOOKS = {
    "stopped": {
        colour: "#b0306a", ink: "#fff", hatch: "M4 0v8",
        marker: "M-5-3l2-2l3 3l3-3l2 2l-3 3l3 3l-2 2l-3-3l-3 3l-2-2l3-3z",
    },
    "throttled": {
        colour: "#c84f00", ink: "#fff", marker: SQUARE, hatch: "M0 0L8 8M0 8L8 0",
    },
    "runqueue": {
        colour: "#e69f00", ink: "#000", marker: "M0-5L5 4H-5z", hatch: "M0 8L8 0",
    },
    "reclaim": {
        colour: "#96603c", ink: "#fff", marker: "M0 5L5-4H-5z", hatch: "M0 0L8 8",
    },
    "page-fault": {
        colour: "#cc79a7", ink: "#000", marker: DIAMOND, hatch: "M1 2h2M5 6h2",
    },
    "io": {
        colour: "#56b4e9", ink: "#000", hatch: "M0 4h8",
        marker: "M-5-1.6h3.4V-5h3.2v3.4H5v3.2H1.6V5h-3.2V1.6H-5z",
    },
    "probe": {
        colour: "#8f4fb5", ink: "#fff", marker: "M-2-5h4v10h-4z", hatch: "M2 0v8M6 0v8",
    },
    "lock": {
        colour: "#cdbd1c", ink: "#000", marker: "M5 0L-4 5V-5z", hatch: "M0 4h8M4 0v8",
    },
    "backoff": {
        colour: "#7f9a8c", ink: "#000", marker: "M-5 0L4 5V-5z", hatch: "M0 6L4 2L8 6",
    },
    "stolen": {
        colour: "#7566d0", ink: "#fff", marker: "M-4-4.5h8L-4 4.5h8z", hatch: "M2 0L6 4L2 8",
    },
    "asleep": {
        colour: "#3aa6a0", ink: "#000", marker: "M-5-2h10v4h-10z", hatch: "M0 2h8M0 6h8",
    },
    "running": {
        colour: "#0b76bd", ink: "#fff", marker: DISC, hatch: "",
    },
    "unexplained": {
        colour: "#6f7a88", ink: "#fff", marker: `${SQUARE}M-1.7-1.7h3.4v3.4h-3.4z`,
        hatch: "M2 6L6 2",
    },
    "work": {
        colour: "#2db38a", ink: "#000", marker: `${DISC}M-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0`,
        hatch: "M4 3v2", meaning: "the operation's own work",
    },
    "no verdict": {
        colour: "#8d97a5", ink: "#000", marker: `${DIAMOND}M0-3L3 0L0 3L-3 0z`, hatch: "",
        meaning: "not all of it was seen",
    },
    "not delay": {
        colour: "#8d97a540", ink: "#6f7a88", marker: "", hatch: "",
        meaning: "every thread ran again, or the JVM had taken its end stamp",
    },
    "idle": {
        colour: "#8d97a580", ink: "#000", marker: "", hatch: "",
        meaning: "stopped by the VM or waiting for work, holding nobody up",
    },
};

for (const { name, meaning } of report.causes)
    LOOKS[name] = { ...LOOKS[name] || LOOKS.unexplained, meaning };

// A log knows no cause, only which phase was the longest.
for (const [phase, like, meaning] of [
    ["reach", "throttled", "the threads were slow to stop"],
    ["cleanup", "lock", "the VM's housekeeping was slow"],
    ["operation", "io", "the operation took most of the time"],
    ["leave", "page-fault", "the VM thread was slow to wake the threads"],
]) LOOKS[`long ${phase}`] = { ...LOOKS[like], meaning: `${meaning}; a log does not say why` };

const markers = new Map(Object.entries(LOOKS).map(([name, l]) => [name, new Path2D(l.marker)]));
/** @type {Map<string, CanvasPattern>} */
const patterns = new Map();

/** @param {string} name */
export function lookOf(name) {
    return LOOKS[name] || LOOKS.unexplained;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} x
 * @param {number} y
 */
export function drawMarker(context, name, x, y) {
    context.translate(x, y);
    context.fillStyle = lookOf(name).colour;
    context.fill(markers.get(name) || new Path2D(DISC), "evenodd");
    context.translate(-x, -y);
}

/** @param {string} name */
export function patternOf(name) {
    let pattern = patterns.get(name);
    if (pattern) return pattern;
    const tile = element("canvas", "");
    const context = freshContext(tile, 8, 8);
    context.fillStyle = lookOf(name).colour;
    context.fillRect(0, 0, 8, 8);
    context.strokeStyle = "#ffffff70";
    context.stroke(new Path2D(lookOf(name).hatch));
    pattern = /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat"));
    pattern.setTransform(new DOMMatrix().scale(8 / tile.width));
    patterns.set(name, pattern);
    return pattern;
}

/**
 * A cause's name behind its marker, or behind its hatching.
 * @param {string} name
 * @param {"marker" | "hatching"} as
 */
export function causeTag(name, as = "marker") {
    const canvas = element("canvas", "");
    const context = freshContext(canvas, 14, 14);
    const tag = element("span", "tag", canvas, name);
    if (as === "marker") {
        context.scale(1.25, 1.25);
        drawMarker(context, name, 5.6, 5.6);
    } else {
        const height = name === "idle" ? 3 : 14;
        context.fillStyle = patternOf(name);
        context.fillRect(0, (14 - height) / 2, 14, height);
    }
    tag.title = lookOf(name).meaning || "";
    return tag;
}
