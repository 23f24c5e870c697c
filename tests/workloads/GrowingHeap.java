import java.util.ArrayList;
import java.util.List;

/**
 * Each request keeps all that it allocates, so each young collection copies into memory that was never
 * touched. At megabytes=400 it lets go, and a full collection gives that memory back.
 */
public final class GrowingHeap {
    private static final int CHUNK = 64 << 10;

    static void grow(int megabytes) throws InterruptedException {
        List<byte[]> kept = new ArrayList<>();
        for (int i = 0; i < megabytes; i++) {
            for (int filled = 0; filled < 1 << 20; filled += CHUNK) {
                kept.add(new byte[CHUNK]);
            }
            Thread.sleep(2);
        }
        Workload.sink = kept.size();
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        workload.run(() -> {
            grow(workload.number("megabytes", 400));
            System.gc();
        });
    }
}
