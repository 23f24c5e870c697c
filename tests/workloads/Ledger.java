/**
 * "worker-3" runs a counted loop of millis=40 in Ledger.checksum. C2 leaves no poll in it under
 * Serial or Parallel GC, or on JDK 8. Ledger.audit and Ledger.seal are inlined on either side of
 * the loop, and are innocent. With inlined=true, checksum is itself inlined into Ledger.handle.
 * native=true is as in Spinners. With virtual=true, the loop runs in the virtual thread "order".
 */
public final class Ledger {
    private static long audited;

    static long audit(long seed) {
        audited++;
        return seed ^ audited;
    }

    static long seal(long sum) {
        return sum ^ sum >>> 7;
    }

    static long checksum(long seed, int entries) {
        long sum = audit(seed);
        for (int i = 0; i < entries; i++) {
            sum = (sum ^ sum >>> 29) * 0x9e3779b97f4a7c15L + i;
            sum = (sum ^ sum >>> 31) * 0xbf58476d1ce4e5b9L + i;
        }
        return seal(sum);
    }

    static void handle(int entries) {
        Workload.sink = checksum(Workload.sink, entries);
    }

    /** Gets checksum compiled, and returns how many entries it sums in a millisecond. */
    private static long warmUp(boolean inlined) {
        for (int i = 0; i < 30_000; i++) {
            if (inlined) {
                handle(500);
            } else {
                Workload.sink = checksum(i, 500);
            }
        }
        long best = Long.MAX_VALUE;
        for (int i = 0; i < 20; i++) {
            long begin = System.nanoTime();
            handle(200_000);
            best = Math.min(best, System.nanoTime() - begin);
        }
        return 200_000L * 1_000_000 / best;
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        long perMilli = warmUp(workload.flag("inlined"));
        int entries = (int) Math.min(Integer.MAX_VALUE - 1000, perMilli * workload.number("millis", 40));
        if (workload.flag("native")) {
            Spinners.startNativeReader();
        }
        if (workload.flag("virtual")) {
            StallPinned.startVirtual("order", () -> {
                while (true) {
                    handle(entries);
                }
            });
        } else {
            Workload.repeat(workload.text("name", "worker-3"), () -> handle(entries));
        }
        workload.run();
    }
}
