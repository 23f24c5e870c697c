import java.io.RandomAccessFile;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;

/** "warmer" touches each page of a fresh mapping of file=PATH in a counted loop, over and over. */
public final class MappingWarmer {
    private static final int PAGE = 4096;
    private static final int PAGES = 16384;

    static void warm(MappedByteBuffer mapping, int pages) {
        for (int page = 0; page < pages; page++) {
            mapping.put(page * PAGE, (byte) 1);
        }
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        RandomAccessFile file = new RandomAccessFile(workload.text("file", null), "rw");
        MappedByteBuffer mapping = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, PAGES * PAGE);
        for (int i = 0; i < 30_000; i++) {
            warm(mapping, 64);
        }
        Workload.repeat("warmer", () -> {
            file.setLength(0);
            file.setLength(PAGES * PAGE);
            warm(mapping, PAGES);
        });
        workload.run();
    }
}
