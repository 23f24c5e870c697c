import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.instrument.Instrumentation;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/**
 * Keeps a good many library methods hot. It is also an agent, which retransforms many.
 * copies=0 adds that many compiled methods, as a large service has.
 * With record=true it starts a JFR recording once a line comes on stdin, and prints "done NANOS":
 * the longest that a thread which wakes every millisecond was held up meanwhile.
 */
public final class WarmService {
    private static final Pattern SEPARATOR = Pattern.compile("[;,]\\s*");

    private static final List<Runnable> COPIES = new ArrayList<>();

    public static final class Copy implements Runnable {
        private int calls;

        @Override
        public void run() {
            calls++;
        }
    }

    public static void agentmain(String options, Instrumentation instrumentation) throws Exception {
        Class<?>[] loaded = instrumentation.getAllLoadedClasses();
        instrumentation.retransformClasses(Arrays.stream(loaded)
                .filter(type -> type.getName().matches("java\\.(util|math)\\.[\\w.]+"))
                .toArray(Class<?>[]::new));
    }

    static void serve() {
        Map<String, BigDecimal> prices = new TreeMap<>();
        for (int i = 0; i < 100; i++) {
            String[] order = SEPARATOR.split(String.format("item-%x; %d.%02d", i % 7, i, i));
            prices.merge(order[0], new BigDecimal(order[1]), BigDecimal::add);
        }
        Workload.sink = prices.values().stream().map(BigDecimal::toString).distinct().count();
    }

    static void compileCopies(int count) throws Exception {
        String name = Copy.class.getName();
        String original = new String(DyingLoaders.classFile(name + ".class"), ISO_8859_1);
        DyingLoaders.Loader loader = new DyingLoaders.Loader();
        while (COPIES.size() < count) {
            String sameLength = String.format("C%0" + (name.length() - 1) + "d", COPIES.size());
            Class<?> type = loader.define(original.replace(name, sameLength).getBytes(ISO_8859_1));
            Runnable copy = (Runnable) type.getConstructor().newInstance();
            for (int i = 0; i < 300; i++) {
                copy.run();
            }
            COPIES.add(copy);
        }
    }

    static void record() throws Exception {
        AtomicLong longest = new AtomicLong();
        System.in.read();
        Workload.repeat("ticker", () -> {
            long begin = System.nanoTime();
            Thread.sleep(1);
            longest.accumulateAndGet(System.nanoTime() - begin, Math::max);
        });
        Class<?> recording = Class.forName("jdk.jfr.Recording");
        recording.getMethod("start").invoke(recording.getConstructor().newInstance());
        Thread.sleep(50);
        System.out.println("done " + longest.get());
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 100; i++) {
            serve();
        }
        Workload.repeat("handler", () -> {
            serve();
            Thread.sleep(10);
        });
        Workload workload = new Workload(args);
        compileCopies(workload.number("copies", 0));
        if (workload.flag("record")) {
            Workload.start("recorder", WarmService::record);
        }
        workload.run();
    }
}
