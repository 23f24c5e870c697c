import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.Semaphore;

/**
 * JDK 21 and later, with one carrier. In each request the virtual thread "order" waits 120 ms, and
 * the virtual thread "next" has to run meanwhile.
 *
 * <pre>
 * in=initialiser   or monitor, or nothing: what "order" is inside of as it waits
 * </pre>
 */
public final class StallPinned {
    private static final Object MONITOR = new Object();
    private static final Semaphore WAITS = new Semaphore(0);

    /** By reflection, since the workloads are compiled for JDK 8. */
    static Thread startVirtual(String name, Runnable task) throws Exception {
        Class<?> type = Class.forName("java.lang.Thread$Builder");
        Method start = type.getMethod("start", Runnable.class);
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (Thread) start.invoke(type.getMethod("name", String.class).invoke(builder, name), task);
    }

    static void awaitAnswer(long millis) {
        try {
            WAITS.release();
            StallFelt.timed(() -> Thread.sleep(millis));
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    static void placeOrder(String in, long millis) {
        if (in.equals("monitor")) {
            synchronized (MONITOR) {
                awaitAnswer(millis);
            }
        } else if (in.equals("nothing")) {
            awaitAnswer(millis);
        } else {
            URL classes = StallPinned.class.getProtectionDomain().getCodeSource().getLocation();
            System.getProperties().put("initialiser", (Runnable) () -> awaitAnswer(millis));
            try {
                Class.forName("StallLocks$Tariffs", true, new URLClassLoader(new URL[] {classes}, null));
            } catch (ClassNotFoundException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static void request(String in, long millis) throws Exception {
        startVirtual("order", () -> placeOrder(in, millis));
        WAITS.acquire();
        startVirtual("next", () -> { }).join();
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        String in = workload.text("in", "initialiser");
        StallFelt.startPrinting();
        request(in, 1);
        workload.run(() -> request(in, 120));
    }
}
