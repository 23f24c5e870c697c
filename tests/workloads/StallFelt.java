import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * What the threads of the Stall workloads feel. Each gap of a millisecond or more is printed as
 * "felt NAME BEGIN NANOS", by System.nanoTime(). A thread of its own prints them, so that the
 * others never meet at System.out.
 */
final class StallFelt {
    private static final long SHORTEST_NANOS = 1_000_000;
    private static final Queue<Object[]> GAPS = new ConcurrentLinkedQueue<>();

    private StallFelt() {
    }

    static void startPrinting() throws InterruptedException {
        since(System.nanoTime() - SHORTEST_NANOS);
        Workload.repeat("printer", () -> {
            StringBuilder lines = new StringBuilder();
            for (Object[] gap; (gap = GAPS.poll()) != null;) {
                lines.append("felt ").append(gap[0]).append(' ').append(gap[1]).append(' ')
                        .append(gap[2]).append('\n');
            }
            System.out.print(lines);
            Thread.sleep(100);
        });
    }

    /** Notes the time since `begin` as a gap, and returns the present. */
    static long since(long begin) {
        long now = System.nanoTime();
        if (now - begin >= SHORTEST_NANOS) {
            GAPS.add(new Object[] {Thread.currentThread().getName(), begin, now - begin});
        }
        return now;
    }

    static void timed(Workload.Task task) throws Exception {
        long begin = System.nanoTime();
        task.run();
        since(begin);
    }

    static void spin(long millis) {
        for (long end = System.nanoTime() + millis * 1_000_000; System.nanoTime() < end;) {
            for (int i = 0; i < 2000; i++) {
                Workload.sink += i;
            }
        }
    }
}
