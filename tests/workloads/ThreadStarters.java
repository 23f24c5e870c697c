/**
 * starters=8 threads "starter-N" start short-lived threads, resting rest=0 ms after each. Every
 * start and exit takes Threads_lock, and holds it longer the more parked=0 threads there are.
 */
public final class ThreadStarters {
    static void startOne(int restMillis) throws InterruptedException {
        Thread thread = new Thread(() -> Workload.sink++, "short-lived");
        thread.start();
        thread.join();
        if (restMillis > 0) {
            Thread.sleep(restMillis);
        }
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        int restMillis = workload.number("rest", 0);
        Workload.startParked(workload.number("parked", 0));
        for (int i = 0; i < workload.number("starters", 8); i++) {
            Workload.repeat("starter-" + i, () -> startOne(restMillis));
        }
        workload.run();
    }
}
