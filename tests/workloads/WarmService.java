import java.lang.instrument.Instrumentation;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Keeps a good many library methods hot. It is also an agent, which retransforms many. */
public final class WarmService {
    private static final Pattern SEPARATOR = Pattern.compile("[;,]\\s*");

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

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 100; i++) {
            serve();
        }
        Workload.repeat("handler", () -> {
            serve();
            Thread.sleep(10);
        });
        new Workload(args).run();
    }
}
