import java.nio.ByteBuffer;

/**
 * "bulk-worker" copies, clears or searches kilobytes=262144 at once, which no poll interrupts.
 * job=copy, zero (a new array), direct (a new direct buffer) or search (String.indexOf).
 */
public final class Bulk {
    static volatile Object kept;
    static String text = "a short text for the warm-up";
    static String nearMiss = "aaaaaaaaaaaaaaaaaaaab";

    static void copy(long[] array, int length) {
        System.arraycopy(array, 0, array, 1, length - 1);
    }

    static void zero(int length) {
        kept = null;
        kept = new long[length];
    }

    static void direct(int length) {
        kept = null;
        kept = ByteBuffer.allocateDirect(length * Long.BYTES);
    }

    static void search() {
        Workload.sink = text.indexOf(nearMiss);
    }

    static void work(String job, long[] array, int length) {
        if (job.equals("copy")) {
            copy(array, length);
        } else if (job.equals("zero")) {
            zero(length);
        } else if (job.equals("search")) {
            search();
        } else {
            direct(length);
        }
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        String job = workload.text("job", "copy");
        int length = workload.number("kilobytes", 256 << 10) * (1024 / Long.BYTES);
        long[] array = new long[job.equals("copy") ? length : 0];
        for (int i = 0; i < 30_000; i++) {
            work(job, array, 64);
        }
        if (job.equals("search")) {
            text = new String(new char[length * Long.BYTES]).replace('\0', 'a');
        }
        work(job, array, length);
        Workload.repeat("bulk-worker", () -> work(job, array, length));
        workload.run();
    }
}
