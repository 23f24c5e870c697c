import java.util.concurrent.locks.LockSupport;

/**
 * "worker" does a fixed job once a line comes on stdin, and prints "done NANOS". Meanwhile "monitor"
 * dumps the stacks of all threads, of which parked=300 are idle, with micros=1000 between dumps.
 */
public final class Monitored {
    static void work(int turns) {
        for (int i = 0; i < turns; i++) {
            Ledger.handle(500);
        }
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        Workload.startParked(workload.number("parked", 300));
        work(30_000);
        Workload.start("worker", () -> {
            System.in.read();
            Workload.repeat("monitor", () -> {
                Thread.getAllStackTraces();
                LockSupport.parkNanos(workload.number("micros", 1000) * 1000L);
            });
            long begin = System.nanoTime();
            work(600_000);
            System.out.println("done " + (System.nanoTime() - begin));
        });
        workload.run();
    }
}
