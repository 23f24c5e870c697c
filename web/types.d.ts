// What user/views/html/ writes into the page. Times are nanoseconds; -1 is not known.

/** A list that may have been cut: `count` is its full length. */
interface Listing<T> {
    count: number;
    items: T[];
}

interface Histogram {
    count: number;
    sum: number;
    p50: number;
    p90: number;
    p99: number;
    max: number;
    /** doublings[i] counts the values from 2^(first + i) to twice that. */
    first: number;
    doublings: number[];
}

interface Term {
    name: string;
    meaning: string;
}

interface Kind {
    name: string;
    plural: string;
    stopsTheWorld: boolean;
    hasPhases: boolean;
    incomplete: number;
}

/** To one of a JVM's episodes. */
interface Reference {
    begin: number;
    length: number;
}

interface Problem {
    kind: string;
    ns: number;
    text: string;
    advice?: string;
    worst?: Reference;
}

interface Jvm {
    id: number;
    pid: number;
    name: string;
    version?: string;
    fromLog: boolean;
    state: string;
    health: string;
    caveats?: string;
    lost: number;
    longest: number;
    duration?: number;
    heapMaxMb?: number;
    problems: Problem[];
    limits: string[];
}

interface Verdict {
    text: string;
    /** An index into the causes, followed by "work", "no verdict" and, for logs, the phases. */
    kind: number;
    phase: number;
    tid: number;
    ns?: number;
    subject?: string;
    detail?: string;
    advice?: string;
    depth: number;
    stack: string[];
}

interface Step {
    phase: number;
    cause: number;
    tid: number;
    thread?: string;
    ns: number;
    estimated?: boolean;
}

interface Lane {
    tid: number;
    name?: string;
    waitedFor?: boolean;
    stillAwaited?: boolean;
    arrive?: number;
    resume?: number;
    /** Rows of six: begin, length, state (a cause, or one past them for idle), TID, CPU, label. */
    intervals: number[];
}

/** Its instants count from the episode's begin. */
interface Timeline {
    starts: number[];
    /** This much of its end is not delay. */
    uncounted: number;
    critical: number[];
    laneCount: number;
    lanes: Lane[];
    labels: string[];
    merged: boolean;
}

interface Detail {
    point: number[];
    phases: Record<string, number>;
    held?: number;
    about?: string;
    requester?: string;
    gcPhases?: { name: string, ns: number }[];
    verdicts: Verdict[];
    path?: Step[];
    timeline?: Timeline;
}

interface Operation {
    name?: string;
    count: number;
    total: number;
    max: number;
    delay?: number;
}

interface Thread {
    pid: number;
    tid: number;
    name?: string;
    delay: number;
    metrics: Record<string, Histogram | undefined>;
}

interface Repeat {
    count: number;
    ns: number;
    jvm: number;
    worst: Reference;
    verdict: Verdict;
}

interface Finding {
    kind: string;
    text: string;
    advice?: string;
    jvm: number;
    begin?: number;
}

interface TraceReport {
    version: string;
    /** Moved into the zone of the whystw that made the report. */
    startMs?: number;
    zone?: string;
    causes: Term[];
    phases: Term[];
    kinds: Kind[];
    duration?: number;
    lostEvents: number;
    damagedLines: number;
    histograms: Record<string, Histogram | undefined>;
    jvms: Listing<Jvm>;
    operations: Listing<Operation>;
    repeats: Listing<Repeat>;
    findings: Listing<Finding>;
    notes: Listing<string>;
    threads: Listing<Thread>;
    seen: number;
    perPoint: number;
    operationNames: string[];
    /**
     * Rows of twelve: number and begin in microseconds, both counted from the row before; then
     * length, reach, delay and time lost, each to four digits; megabytes of heap left,
     * kind, operation, JVM, kind of verdict and flags.
     */
    points: number[];
    /** Of a concurrent collector: the end in microseconds, megabytes of heap left, and JVM. */
    cycles: number[][];
    details: Detail[];
}

// The page's own types.

interface Scope {
    jvm?: Jvm;
    range?: { from: number, to: number };
    verdict?: string;
}

interface Episode {
    number: number;
    begin: number;
    length: number;
    reach: number;
    delay: number;
    operation: string;
    lost: number;
    /** How many episodes it stands for in sums. */
    weight: number;
    heap: number;
    jvm: number;
    kind: Kind;
    verdict: string;
    flags: number;
    detail?: Detail;
}

interface Span {
    begin: number;
    end: number;
    state: string;
    tid: number;
    cpu: number;
    label: string;
}

interface Column<Row> {
    title: string;
    hint?: string;
    cell: (row: Row) => string | Node;
    /** What it sorts by. Numbers sort largest first. */
    key?: (row: Row) => number | string;
    ascending?: boolean;
    style?: string;
    heading?: () => Node;
}
