import java.util.concurrent.locks.LockSupport;

/** threads=2000 threads that wake every nap=100 milliseconds, and so run into safepoints. */
public final class Crowd {
    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        long napNanos = workload.number("nap", 100) * 1_000_000L;
        for (int i = 0; i < workload.number("threads", 2000); i++) {
            Thread thread = new Thread(null, () -> {
                while (true) {
                    LockSupport.parkNanos(napNanos);
                }
            }, "crowd-" + i, 256 << 10);
            thread.setDaemon(true);
            thread.start();
        }
        workload.run();
    }
}
