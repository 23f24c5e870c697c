/**
 * Allocates faster than a concurrent collector can mark a long chain of live objects.
 *
 * <pre>
 * live=60       megabytes of that chain
 * megabytes=64  that each request allocates
 * </pre>
 */
public final class StallAllocator {
    static final class Link {
        final Link next;
        long first;
        long second;

        Link(Link next) {
            this.next = next;
        }
    }

    private static final int LINK_BYTES = 40;
    private static final int ARRAY_BYTES = 32 << 10;
    static Link chain;
    static volatile byte[] garbage;

    static void allocate(int megabytes) {
        long now = System.nanoTime();
        for (int left = (megabytes << 20) / ARRAY_BYTES; left > 0; left--) {
            garbage = new byte[ARRAY_BYTES];
            now = StallFelt.since(now);
        }
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        int megabytes = workload.number("megabytes", 64);
        StallFelt.startPrinting();
        for (int left = (workload.number("live", 60) << 20) / LINK_BYTES; left > 0; left--) {
            chain = new Link(chain);
        }
        for (int i = 0; i < 4; i++) {
            allocate(16);
        }
        workload.run(() -> allocate(megabytes));
    }
}
