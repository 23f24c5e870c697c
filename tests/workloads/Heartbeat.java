import java.lang.management.ManagementFactory;
import java.util.Arrays;

/**
 * "heart" spins, and prints "gap NANOS" each time that it has stood still for longer than ever since
 * the first request. Meanwhile "collector" keeps the collector busy with a million objects.
 */
public final class Heartbeat {
    private static volatile boolean measuring;

    static void beat() {
        long longest = 0;
        for (long before = System.nanoTime(), now;; before = now) {
            now = System.nanoTime();
            if (measuring && now - before > longest) {
                longest = now - before;
                System.out.print("gap " + longest + "\n");
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        Spinners.live = new Object[1_000_000];
        Arrays.setAll(Spinners.live, i -> new int[2]);
        Workload.start("heart", Heartbeat::beat);
        Workload.repeat("collector", System::gc);
        workload.run(() -> {
            measuring = true;
            ManagementFactory.getThreadMXBean().findMonitorDeadlockedThreads();
        });
    }
}
