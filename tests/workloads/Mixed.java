import java.io.FileInputStream;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/** A busy JVM: threads that spin, park, copy, call native code and allocate, in random bursts. */
public final class Mixed {
    static final Object[] recent = new Object[4096];

    static int upTo(int bound) {
        return 1 + ThreadLocalRandom.current().nextInt(bound);
    }

    static void rest(int maxMicros) {
        LockSupport.parkNanos(upTo(maxMicros) * 1000L);
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        for (int i = 0; i < 30_000; i++) {
            Ledger.handle(200);
        }
        for (int i = 0; i < 2; i++) {
            Workload.repeat("spinner-" + i, () -> {
                Ledger.handle(upTo(1_000_000));
                rest(6000);
            });
            Workload.repeat("parker-" + i, () -> {
                Ledger.handle(upTo(20_000));
                rest(500);
            });
        }
        long[] array = new long[4 << 20];
        Workload.repeat("copier", () -> {
            Bulk.copy(array, upTo(array.length));
            rest(6000);
        });
        FileInputStream zeros = new FileInputStream("/dev/zero");
        byte[] buffer = new byte[1 << 20];
        Workload.repeat("native-caller", () -> {
            zeros.read(buffer, 0, upTo(buffer.length));
            rest(1000);
        });
        Workload.repeat("allocator", () -> {
            for (int i = 0; i < 200; i++) {
                recent[upTo(recent.length) - 1] = new byte[upTo(2048)];
            }
            rest(2000);
        });
        workload.run();
    }
}
