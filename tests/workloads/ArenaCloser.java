import java.lang.reflect.Method;

/**
 * "index-closer" opens and closes arenas=20000 of memory once a line comes on stdin, as Lucene does
 * for each mapped file. Each close of a shared one is a handshake with every thread. Needs JDK 22.
 *
 * <pre>
 * arena=ofShared   or ofConfined
 * parked=20        idle threads
 * </pre>
 */
public final class ArenaCloser {
    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        Method open = Class.forName("java.lang.foreign.Arena")
                .getMethod(workload.text("arena", "ofShared"));
        Workload.startParked(workload.number("parked", 20));
        Workload.start("index-closer", () -> {
            System.in.read();
            long begin = System.nanoTime();
            for (int left = workload.number("arenas", 20_000); left > 0; left--) {
                ((AutoCloseable) open.invoke(null)).close();
            }
            System.out.println("done " + (System.nanoTime() - begin));
        });
        workload.run();
    }
}
