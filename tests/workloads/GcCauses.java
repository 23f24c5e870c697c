import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.Deflater;
import javax.management.ObjectName;

/**
 * The reasons for which a collection or a heavy operation runs. It holds live=0 MB for good, and
 * each request does what {@code scene} names. Several, with commas between them, take turns.
 *
 * <pre>
 * churn       allocates size MB of garbage
 * recent      the same, but the last keep=4 MB stay alive
 * leak        the same, and holds on to another step=256 KB
 * explicit    a library calls System.gc()
 * direct      allocates a direct buffer of size MB
 * humongous   allocates size MB, in arrays of piece KB
 * classes     defines classes=500, each in a loader of its own, and keeps them if keep is not 0
 * critical    churns while another thread is inside Deflater
 * locks       dumps all threads with their synchronizers, unless cured=true
 * histogram   a class histogram, by JMX
 * heap-dump   a heap dump, by JMX
 * deadlocks   an operation that has nothing to do
 * idle        nothing
 * </pre>
 *
 * Beside that, pollers=N threads look for deadlocks without a break, and monitors=N thousand
 * monitors are inflated before each request.
 */
public final class GcCauses {
    static final class TidyLibrary {
        static void close() {
            System.gc();
        }
    }

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] code) {
            return defineClass(null, code, 0, code.length);
        }
    }

    /** Of 24 bytes each. */
    static final int NODES_IN_64_KB = 2730;

    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final List<Object> LIVE = new ArrayList<>();

    static void hold(int kilobytes) {
        for (int i = 0; i < kilobytes / 64; i++) {
            LIVE.add(GcWork.tree(NODES_IN_64_KB));
        }
    }

    static Workload.Task replaceRecent(int megabytes, int keptMegabytes) {
        Object[] recent = new Object[keptMegabytes * 16];
        int[] next = {0};
        return () -> {
            for (int i = 0; i < megabytes * 16; i++) {
                recent[next[0]++ % recent.length] = GcWork.tree(NODES_IN_64_KB);
            }
        };
    }

    static void readWholeFile(int megabytes, int pieceKilobytes) {
        for (int i = 0; i < megabytes * 1024 / pieceKilobytes; i++) {
            GcWork.garbage = new byte[pieceKilobytes << 10];
        }
    }

    static Workload.Task defineClasses(int count, boolean keep) throws Exception {
        byte[] code = Files.readAllBytes(
                Paths.get(GcCauses.class.getResource("GcWork.class").toURI()));
        return () -> {
            for (int i = 0; i < count; i++) {
                GcWork.garbage = new Loader().define(code);
                if (keep) {
                    LIVE.add(GcWork.garbage);
                }
            }
        };
    }

    static void startDeflating() throws InterruptedException {
        byte[] in = new byte[2 << 20], out = new byte[3 << 20];
        Deflater deflater = new Deflater();
        new Random(1).nextBytes(in);
        Workload.repeat("zipper", () -> {
            deflater.reset();
            deflater.setInput(in);
            deflater.finish();
            deflater.deflate(out);
        });
    }

    static void takeHistogram() throws Exception {
        ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), "gcClassHistogram",
                new Object[] {new String[0]}, new String[] {String[].class.getName()});
    }

    static void dumpHeap() throws Exception {
        File file = new File("heap.hprof");
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpHeap(file.getPath(), true);
        file.delete();
    }

    /** A lock that is taken while its object has a hash code needs a monitor. */
    static void inflate(Object[] locks) {
        for (Object lock : locks) {
            synchronized (lock) {
                Workload.sink += lock.hashCode();
            }
        }
    }

    static Workload.Task prepare(Workload workload, String scene) throws Exception {
        int size = workload.number("size", 16);
        switch (scene) {
        case "critical":
            startDeflating();
            return () -> GcWork.churn(size);
        case "churn":
            return () -> GcWork.churn(size);
        case "recent":
            return replaceRecent(size, workload.number("keep", 4));
        case "leak":
            Workload.Task replace = replaceRecent(size, workload.number("keep", 4));
            return () -> {
                hold(workload.number("step", 256));
                replace.run();
            };
        case "explicit":
            return TidyLibrary::close;
        case "direct":
            return () -> GcWork.garbage = ByteBuffer.allocateDirect(size << 20);
        case "humongous":
            return () -> readWholeFile(size, workload.number("piece", size << 10));
        case "classes":
            return defineClasses(workload.number("classes", 500), workload.number("keep", 0) != 0);
        case "locks":
            return () -> THREADS.dumpAllThreads(true, !workload.flag("cured"));
        case "histogram":
            return GcCauses::takeHistogram;
        case "heap-dump":
            return GcCauses::dumpHeap;
        case "deadlocks":
            return THREADS::findMonitorDeadlockedThreads;
        case "idle":
            return () -> { };
        default:
            throw new IllegalArgumentException("scene=" + scene);
        }
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        List<Workload.Task> scenes = new ArrayList<>();
        hold(workload.number("live", 0) << 10);
        for (String scene : workload.text("scene", "churn").split(",")) {
            scenes.add(prepare(workload, scene));
        }
        for (int i = 0; i < workload.number("pollers", 0); i++) {
            Workload.repeat("poller-" + i, THREADS::findDeadlockedThreads);
        }
        int monitors = workload.number("monitors", 0) * 1000;
        int[] turn = {0};
        workload.run(() -> {
            Object[] locks = new Object[monitors];
            Arrays.setAll(locks, i -> new Object());
            inflate(locks);
            scenes.get(turn[0]++ % scenes.size()).run();
        });
    }
}
