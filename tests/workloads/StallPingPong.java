import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/**
 * Two threads that do nothing but wake each other: pin it to one CPU. Each line of input is a number
 * of milliseconds to go on for, and is answered with "median NANOSECONDS" for one wake-up and switch.
 */
public final class StallPingPong {
    private static final int TRIPS = 100;
    private static final Object TURN = new Object();
    private static final long[] times = new long[1 << 16];
    private static volatile boolean served;

    static long median(Thread other, long millis) {
        long now = System.nanoTime();
        long end = now + millis * 1_000_000;
        int count = 0;
        while (now < end && count < times.length) {
            long before = now;
            for (int i = 0; i < TRIPS; i++) {
                served = true;
                LockSupport.unpark(other);
                while (served) {
                    LockSupport.park(TURN);
                }
            }
            now = System.nanoTime();
            times[count++] = (now - before) / (2 * TRIPS);
        }
        Arrays.sort(times, 0, count);
        return times[count / 2];
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        Thread other = Workload.repeat("pong", () -> {
            while (!served) {
                LockSupport.park(TURN);
            }
            served = false;
            LockSupport.unpark(main);
        });
        median(other, 500);
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null;) {
            System.out.println("median " + median(other, Long.parseLong(line)));
        }
    }
}
