import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;

/**
 * Reads pages that are not cached. "mapped-reader" reads the file mapped=PATH through a mapping,
 * and so waits in Java code. "channel-reader" reads read=PATH in native code, and is innocent.
 */
public final class MappedReader {
    private static final int STRIDE = 256 << 10;

    static void lookUp(MappedByteBuffer index, int offset) {
        Workload.sink += index.get(offset);
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        FileChannel channel = new RandomAccessFile(workload.text("read", null), "r").getChannel();
        Workload.start("channel-reader", () -> {
            ByteBuffer buffer = ByteBuffer.allocateDirect(1);
            for (long offset = 0; offset < channel.size(); offset += STRIDE) {
                channel.read(buffer.duplicate(), offset);
            }
        });
        String mapped = workload.text("mapped", null);
        if (mapped != null) {
            FileChannel file = new RandomAccessFile(mapped, "r").getChannel();
            MappedByteBuffer index = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
            for (int i = 0; i < 100_000; i++) {
                lookUp(index, 0);
            }
            Workload.start("mapped-reader", () -> {
                for (int offset = 0; offset < index.capacity(); offset += STRIDE) {
                    lookUp(index, offset);
                }
            });
        }
        workload.run();
    }
}
