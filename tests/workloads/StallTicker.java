import java.io.File;
import java.io.RandomAccessFile;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;

/**
 * Threads that only the host can hold up. Each request is 10 ms of "requester" doing its job.
 *
 * <pre>
 * job=spin    or sleep; or touch: a new page of `file` each time; or map: a new mapping of it;
 *             or allocate: 64 kB; or none
 * others=0    further threads that do the same, all the time
 * nap=0       if set, a further thread does nothing but sleep, for this many ms at a time
 * </pre>
 */
public final class StallTicker {
    private static final int PAGE_STRIDE = 1 << 20;
    private static final ThreadLocal<long[]> LAST_LOOK = ThreadLocal.withInitial(() -> new long[1]);
    private static int nextPage;
    private static volatile byte[] garbage;

    /** With no pause between requests, it also feels a gap that falls between two of them. */
    static void spin(boolean goesOn) {
        long[] last = LAST_LOOK.get();
        long now = System.nanoTime();
        long end = now + 10_000_000;
        for (now = goesOn && last[0] != 0 ? last[0] : now; now < end;) {
            now = StallFelt.since(now);
        }
        last[0] = now;
    }

    static void touch(MappedByteBuffer pages) {
        long begin = System.nanoTime();
        Workload.sink += pages.get(nextPage++ * PAGE_STRIDE % pages.limit());
        StallFelt.since(begin);
    }

    static Workload.Task job(Workload workload) throws Exception {
        String job = workload.text("job", "spin");
        switch (job) {
        case "spin":
            boolean goesOn = workload.number("pause", 20) == 0;
            return () -> spin(goesOn);
        case "sleep":
            return () -> StallFelt.timed(() -> Thread.sleep(1));
        case "allocate":
            return () -> StallFelt.timed(() -> garbage = new byte[64 << 10]);
        case "none":
            return null;
        default:
            break;
        }
        FileChannel file = new RandomAccessFile(new File(workload.text("file", "")), "r").getChannel();
        if (job.equals("map")) {
            return () -> StallFelt.timed(() -> file.map(FileChannel.MapMode.READ_ONLY, 0, 4096));
        }
        MappedByteBuffer pages = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
        return () -> touch(pages);
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        Workload.Task job = job(workload);
        if (job != null) {
            StallFelt.startPrinting();
        }
        for (int i = 0; i < workload.number("others", 0); i++) {
            Workload.repeat("ticker-" + i, job);
        }
        long nap = workload.number("nap", 0);
        if (nap > 0) {
            Workload.repeat("napper", () -> Thread.sleep(nap));
        }
        workload.run(job);
    }
}
