import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;

/** At the first line on stdin, four threads each allocate and keep six arrays of 64 MB. */
public final class HeapClaimers {
    private static final int THREADS = 4;
    private static final int ARRAYS = 6;
    private static final Queue<byte[]> KEPT = new ConcurrentLinkedQueue<>();

    public static void main(String[] args) throws Exception {
        CountDownLatch gate = new CountDownLatch(1);
        CountDownLatch finished = new CountDownLatch(THREADS);
        for (int i = 0; i < THREADS; i++) {
            Workload.start("claimer-" + i, () -> {
                gate.await();
                for (int array = 0; array < ARRAYS; array++) {
                    KEPT.add(new byte[64 << 20]);
                }
                finished.countDown();
                Thread.sleep(Long.MAX_VALUE);
            });
        }
        Workload.start("gatekeeper", () -> {
            System.in.read();
            gate.countDown();
            finished.await();
            System.out.print("claimed\n");
        });
        new Workload(args).run();
    }
}
