import java.util.Random;
import java.util.zip.Deflater;

/**
 * "archiver" compresses a large array over and over, which is one long JNI critical region, while
 * each request allocates 32 MB.
 *
 * <pre>
 * piece=8192    kilobytes that it hands to zlib at a time
 * </pre>
 */
public final class StallCritical {
    private static final byte[] INPUT = new byte[8 << 20];
    private static final byte[] OUTPUT = new byte[9 << 20];

    static void compress(Deflater deflater, int piece) {
        deflater.reset();
        for (int at = 0; at < INPUT.length; at += piece) {
            deflater.setInput(INPUT, at, piece);
            while (!deflater.needsInput()) {
                deflater.deflate(OUTPUT);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        int piece = workload.number("piece", 8192) << 10;
        Deflater deflater = new Deflater(9);
        new Random(1).nextBytes(INPUT);
        StallFelt.startPrinting();
        StallAllocator.allocate(256);
        Workload.repeat("archiver", () -> compress(deflater, piece));
        workload.run(() -> StallAllocator.allocate(32));
    }
}
