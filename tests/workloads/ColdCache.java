import java.nio.ByteBuffer;

/** "cache-reader" reads an off-heap cache of megabytes=128 from its middle on, a page at a time. */
public final class ColdCache {
    private static final int PAGE = 4096;

    static void lookUp(ByteBuffer cache, int offset) {
        Workload.sink += cache.get(offset);
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        ByteBuffer cache = ByteBuffer.allocateDirect(workload.number("megabytes", 128) << 20);
        // Since Linux 6.12, a page of zeros is swapped out without touching the disk.
        for (int offset = 0; offset < cache.capacity(); offset += PAGE) {
            cache.put(offset, (byte) 1);
        }
        for (int i = 0; i < 20_000; i++) {
            lookUp(cache, 0);
        }
        Workload.start("cache-reader", () -> {
            for (int offset = cache.capacity() / 2; offset < cache.capacity(); offset += PAGE) {
                lookUp(cache, offset);
                Thread.sleep(5);
            }
        });
        workload.run();
    }
}
