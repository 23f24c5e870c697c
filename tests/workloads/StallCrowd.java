import java.util.concurrent.CountDownLatch;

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

    static void live(boolean monitor, CountDownLatch gate) {
        try {
            for (gate.await();; Thread.sleep(1)) {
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
        CountDownLatch gate = new CountDownLatch(1);
        for (int i = 0; i < workload.number("threads", 2000); i++) {
            Thread thread = new Thread(null, () -> live(monitor, gate), "busy-" + i, 256 << 10);
            thread.setDaemon(true);
            thread.start();
        }
        gate.countDown();
        workload.run();
    }
}
