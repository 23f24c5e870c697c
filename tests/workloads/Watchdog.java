/**
 * Dumps all stacks 2,000 times, which is a storm of safepoints. Then it asks five times for the stack
 * of a thread in Ledger's loop, which from JDK 21 is a slow handshake. It begins at a line on stdin.
 */
public final class Watchdog {
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 30_000; i++) {
            Ledger.handle(500);
        }
        Workload.startParked(100);
        System.out.println("ready");
        System.in.read();
        for (int i = 0; i < 2000; i++) {
            Thread.getAllStackTraces();
        }
        Thread worker = Workload.repeat("worker", () -> Ledger.handle(30_000_000));
        for (int i = 0; i < 5; i++) {
            Thread.sleep(10);
            worker.getStackTrace();
        }
        System.out.println("done");
        Thread.sleep(60_000);
    }
}
