// Building the page. Text goes in only as text nodes.

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(string | Node)} children
 */
export function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children);
    return made;
}

/**
 * A sentence in which no flag is broken in two, and no number parted from its unit.
 * @param {string} text
 */
export function prose(text) {
    return text.replace(/(\d) ([num]?s|MB)\b/g, "$1\u00a0$2").split(/(-X[\w:+=*-]*\w)/)
        .map((part, i) => i % 2 ? element("code", "", part) : part).filter(part => part);
}

/**
 * @param {Element} parent
 * @param {(string | Node)[]} children
 */
export function fill(parent, children) {
    parent.textContent = "";
    parent.append(...children);
}

/**
 * @param {string | Node} content
 * @param {string} hint
 * @param {() => void} action
 */
export function button(content, hint, action) {
    const made = element("button", "", content);
    made.type = "button";
    made.title = hint;
    made.addEventListener("click", action);
    return made;
}

/**
 * @param {HTMLElement} target
 * @param {(event: MouseEvent) => (string | Node)[]} describe Its lines; none hides it.
 */
export function addTooltip(target, describe) {
    const tooltip = byId("tooltip");
    target.addEventListener("mousemove", event => {
        const lines = event.buttons ? [] : describe(event).filter(line => line);
        tooltip.hidden = !lines.length;
        fill(tooltip, lines.map(line => element("p", "", line)));
        tooltip.style.left = "0";
        const { width, height } = tooltip.getBoundingClientRect();
        const below = event.clientY + 18 + height < innerHeight;
        const right = document.documentElement.clientWidth - width - 6;
        tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, right))}px`;
        tooltip.style.top = `${below ? event.clientY + 18 : event.clientY - 10 - height}px`;
    });
    target.addEventListener("mouseleave", () => { tooltip.hidden = true; });
}

/** @param {string} name A colour of the style sheet, such as "ink". */
export function themeColour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Clears a canvas, and scales it so that its units are CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshContext(canvas, width, height) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, Arial, sans-serif";
    context.textBaseline = "middle";
    return context;
}
