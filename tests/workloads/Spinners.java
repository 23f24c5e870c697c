import java.io.FileInputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;

/**
 * A healthy JVM: nothing here holds up a safepoint unless the system holds it up.
 *
 * <pre>
 * workers=1      threads "worker-N" that spin in Java code, and poll
 * parked=0       threads that sleep
 * native=false   a thread "native-reader" that burns its CPU time inside system calls
 * live=0         thousands of objects to keep, which gives a collection work
 * </pre>
 */
public final class Spinners {
    private static volatile boolean spinning = true;
    static Object[] live;

    static void spin() {
        long turns = 0;
        while (spinning && turns < 1_000_000) {
            turns++;
        }
    }

    static void startNativeReader() throws Exception {
        FileChannel random = new FileInputStream("/dev/urandom").getChannel();
        ByteBuffer buffer = ByteBuffer.allocateDirect(2 << 20);
        Workload.repeat("native-reader", () -> {
            // Two gigabytes in one call: seconds pass before it is back in Java.
            ByteBuffer[] parts = new ByteBuffer[1000];
            Arrays.setAll(parts, i -> buffer.duplicate());
            random.read(parts);
        });
        Thread.sleep(100);
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        live = new Object[workload.number("live", 0) * 1000];
        for (int i = 0; i < live.length; i++) {
            live[i] = new int[2];
        }
        for (int i = 0; i < 50; i++) {
            spin();
        }
        Workload.startParked(workload.number("parked", 0));
        if (workload.flag("native")) {
            startNativeReader();
        }
        for (int i = 0; i < workload.number("workers", 1); i++) {
            Workload.repeat("worker-" + i, Spinners::spin);
        }
        workload.run();
    }
}
