import java.util.concurrent.locks.LockSupport;

/**
 * Many busy threads, beside ordinary requests for safepoints.
 *
 * <pre>
 * threads=2000
 * monitor=false   true: they do their work inside one monitor
 * </pre>
 */
public final class StallCrowd {
    static final class Turnstile {
    }

    private static final Turnstile TURNSTILE = new Turnstile();

    static void work() {
        for (long end = System.nanoTime() + 200_000; System.nanoTime() < end;) {
            Workload.sink++;
        }
    }

    static void live(boolean monitor) {
        try {
            for (LockSupport.park();; Thread.sleep(1)) {
                if (!monitor) {
                    work();
                    continue;
                }
                synchronized (TURNSTILE) {
                    work();
                }
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        boolean monitor = workload.flag("monitor");
        Thread[] threads = new Thread[workload.number("threads", 2000)];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(null, () -> live(monitor), "busy-" + i, 256 << 10);
            threads[i].setDaemon(true);
            threads[i].start();
        }
        // A latch would have each wake the next, after its own turn in the queue.
        for (Thread thread : threads) {
            LockSupport.unpark(thread);
        }
        workload.run();
    }
}
