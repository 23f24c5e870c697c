import java.util.concurrent.locks.LockSupport;

/**
 * "worker-3" runs Ledger's loop of millis=40 while "asker" causes handshakes. kind=one asks for that
 * thread's stack, which is a handshake from JDK 21. kind=none leaves them to the collector.
 */
public final class Handshaker {
    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        for (int i = 0; i < 30_000; i++) {
            Ledger.handle(500);
        }
        int entries = 400_000 * workload.number("millis", 40);
        Thread worker = Workload.repeat("worker-3", () -> Ledger.handle(entries));
        if (workload.text("kind", "one").equals("one")) {
            Workload.repeat("asker", () -> {
                worker.getStackTrace();
                LockSupport.parkNanos((long) (10_000_000 * Math.random()));
            });
        }
        workload.run();
    }
}
