// What user/views/html*.c writes into the page. Times are nanoseconds; -1 is not known.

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

interface Jvm {
    id: number;
    pid: number;
    main?: string;
    version?: string;
    cgroup?: string;
    fromLog: boolean;
    throttled?: number;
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
    /** Rows of six: begin, length, state (a cause, or one past them for asleep), TID, CPU, label. */
    intervals: number[];
}

/** Its instants count from the safepoint's begin. */
interface Timeline {
    starts: number[];
    critical: number[];
    laneCount: number;
    lanes: Lane[];
    labels: string[];
    merged: boolean;
}

interface Detail {
    point: number[];
    phases: Record<string, number>;
    requester?: string;
    verdicts: Verdict[];
    path: Step[];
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
    /** The total time of the worst among them. */
    worst: number;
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
    startMs?: number;
    causeNames: string[];
    phaseNames: string[];
    diagnosis: string;
    duration?: number;
    safepoints: number;
    abnormal: number;
    incomplete: number;
    handshakes: number;
    lostEvents: number;
    damagedLines: number;
    work: number;
    delays: number[];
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
     * Rows of nine: number and begin in microseconds, both counted from the row before; then
     * length, reach, delay, operation, JVM, kind of verdict and flags.
     */
    points: number[];
    details: Detail[];
}

// The page's own types.

/** A safepoint or a handshake. */
interface Pause {
    number: number;
    begin: number;
    length: number;
    reach: number;
    delay: number;
    operation: string;
    jvm: number;
    kind: string;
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
