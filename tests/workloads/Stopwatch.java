import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;

/**
 * Times empty safepoints as their requester feels them, beside parked=0 other threads. Each line of
 * input is a number of milliseconds to go on for, and is answered with "median NANOSECONDS".
 * It spins for gap=0 microseconds between them.
 */
public final class Stopwatch {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final long[] times = new long[1 << 20];

    static long median(long millis, long gapNanos) {
        long now = System.nanoTime();
        long end = now + millis * 1_000_000;
        int count = 0;
        while (now < end && count < times.length) {
            long before = now;
            while (before - now < gapNanos) {
                before = System.nanoTime();
            }
            THREADS.findMonitorDeadlockedThreads();
            now = System.nanoTime();
            times[count++] = now - before;
        }
        Arrays.sort(times, 0, count);
        return times[count / 2];
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        long gapNanos = workload.number("gap", 0) * 1000L;
        for (int i = 0; i < 10; i++) {
            median(50, i < 8 ? 0 : gapNanos);
        }
        Workload.startParked(workload.number("parked", 0));
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null;) {
            System.out.println("median " + median(Long.parseLong(line), gapNanos));
        }
    }
}
