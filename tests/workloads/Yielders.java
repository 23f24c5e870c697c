/** Threads "spinner-N" spin and poll, beside "yielder", which copies an array and then yields. */
public final class Yielders {
    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        long[] array = new long[workload.number("kilobytes", 2048) * 1024 / Long.BYTES];
        for (int i = 0; i < workload.number("spinners", 3); i++) {
            Workload.repeat("spinner-" + i, Spinners::spin);
        }
        Workload.repeat("yielder", () -> {
            Bulk.copy(array, array.length);
            Thread.yield();
        });
        workload.run();
    }
}
