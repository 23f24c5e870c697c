import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** "freer" touches megabytes=512 of native memory a page at a time, and frees it all at once. */
public final class NativeFreer {
    private static final int PAGE = 4096;
    private static Object unsafe;

    static void release(Method free, long address) throws Exception {
        free.invoke(unsafe, address);
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        long bytes = (long) workload.number("megabytes", 512) << 20;
        Class<?> type = Class.forName("sun.misc.Unsafe");
        Field instance = type.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        unsafe = instance.get(null);
        Method allocate = type.getMethod("allocateMemory", long.class);
        Method put = type.getMethod("putByte", long.class, byte.class);
        Method free = type.getMethod("freeMemory", long.class);
        Workload.repeat("freer", () -> {
            long address = (Long) allocate.invoke(unsafe, bytes);
            for (long offset = 0; offset < bytes; offset += PAGE) {
                put.invoke(unsafe, address + offset, (byte) 1);
            }
            release(free, address);
        });
        workload.run();
    }
}
