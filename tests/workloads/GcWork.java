import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Young collections that are long because of one phase. Each request builds what {@code scene}
 * names, if that is not there for good, and then allocates until the collector has run.
 *
 * <pre>
 * scene=list        size million nodes in a chain; tree has as many, which all workers can share
 * scene=array       one array of size MB
 * scene=weak        size thousand references; also soft, final, and plain for none of them
 * scene=interned    size thousand strings in the JVM's table; with cured=true, outside it
 * scene=stacks      size threads, each depth=2000 frames deep
 * scene=cards       size MB of old arrays that point to a young object; with cured=true, to none
 * </pre>
 */
public final class GcWork {
    static final class Node {
        Node left, right;
    }

    static final class Finalized {
        final byte[] buffer = new byte[16];

        @Override
        @SuppressWarnings("deprecation")
        protected void finalize() {
            Workload.sink++;
        }
    }

    static volatile Object held, garbage;

    static Node list(int nodes) {
        Node head = null;
        for (int i = 0; i < nodes; i++) {
            Node node = new Node();
            node.left = head;
            head = node;
        }
        return head;
    }

    static Node tree(int nodes) {
        if (nodes == 0) {
            return null;
        }
        Node node = new Node();
        node.left = tree(nodes / 2);
        node.right = tree((nodes - 1) / 2);
        return node;
    }

    static void churn(int megabytes) {
        for (int i = 0; i < megabytes * 256; i++) {
            garbage = new byte[4080];
        }
    }

    /** Allocates until the heap's use drops. */
    static void churnUntilCollected() {
        Runtime runtime = Runtime.getRuntime();
        for (long last = 0, used; (used = runtime.totalMemory() - runtime.freeMemory()) >= last;) {
            last = used;
            churn(1);
        }
    }

    static Object references(String kind, int thousands) {
        Object[][] rows = new Object[thousands][1000];
        for (Object[] row : rows) {
            for (int i = 0; i < row.length; i++) {
                garbage = kind.equals("final") ? new Finalized() : new Object();
                if (kind.equals("weak")) {
                    row[i] = new WeakReference<>(garbage);
                } else if (kind.equals("soft")) {
                    row[i] = new SoftReference<>(garbage);
                }
            }
        }
        return rows;
    }

    static Object strings(int count, boolean interned) {
        String[] strings = new String[count];
        for (int i = 0; i < count; i++) {
            strings[i] = interned ? Integer.toString(i).intern() : Integer.toString(i);
        }
        return strings;
    }

    static void descend(int depth, Object local, CountDownLatch parked) {
        if (depth == 0) {
            parked.countDown();
            while (true) {
                LockSupport.park();
            }
        }
        descend(depth - 1, local, parked);
        garbage = local;
    }

    static void parkDeep(int threads, int depth) throws InterruptedException {
        CountDownLatch parked = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) {
            Thread thread = new Thread(null, () -> descend(depth, new Object(), parked),
                    "deep-" + i, 512 << 10);
            thread.setDaemon(true);
            thread.start();
        }
        parked.await();
    }

    /** One store for each card of 512 bytes. */
    static void pointAt(Object[][] rows, Object target) {
        for (Object[] row : rows) {
            for (int i = 0; i < row.length; i += 128) {
                row[i] = target;
            }
        }
    }

    static Workload.Task prepare(Workload workload) throws InterruptedException {
        String scene = workload.text("scene", "list");
        int size = workload.number("size", 2);
        boolean cured = workload.flag("cured");
        switch (scene) {
        case "list":
            return () -> held = list(size * 1_000_000);
        case "tree":
            return () -> held = tree(size * 1_000_000);
        case "array":
            return () -> held = new long[size << 17];
        case "interned":
            Object strings = strings(size * 1000, !cured);
            return () -> held = strings;
        case "stacks":
            parkDeep(size, workload.number("depth", 2000));
            return () -> { };
        case "cards":
            Object[][] rows = new Object[size * 32][8192];
            return () -> {
                if (!cured) {
                    pointAt(rows, new Object());
                }
            };
        default:
            return () -> held = references(scene, size);
        }
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        Workload.Task build = prepare(workload);
        System.gc();
        workload.run(() -> {
            build.run();
            churnUntilCollected();
            held = null;
        });
    }
}
