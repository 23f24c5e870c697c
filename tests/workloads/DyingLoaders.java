import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * Once a line comes on stdin, defines one class in each of many loaders, collects, and exits.
 *
 * <pre>
 * loaders=20000   one batch for each number in a list such as 1000,4000
 * keep=false      the loaders stay alive
 * live=0          megabytes of heap that stay in use
 * reuse=false     one loader and class serve for all
 * gated=false     print "done NANOS", the time in collections, and wait for another line
 * </pre>
 */
final class DyingLoaders {
    public static final class Plugin {
        static int made;

        public Plugin() {
            made++;
        }
    }

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        byte[] bytes = classFile("DyingLoaders$Plugin.class");
        List<Class<?>> alive = new ArrayList<>();
        byte[][] ballast = new byte[workload.number("live", 0) * 64][16 << 10];
        System.out.println("ready");
        System.in.read();
        long collectingNanos = 0;
        for (String batch : workload.text("loaders", "20000").split(",")) {
            for (int left = Integer.parseInt(batch); left > 0; left--) {
                Class<?> plugin = workload.flag("reuse") ? Plugin.class : new Loader().define(bytes);
                Class.forName(plugin.getName(), true, plugin.getClassLoader());
                alive.add(plugin);
            }
            if (!workload.flag("keep")) {
                alive.clear();
            }
            long begin = System.nanoTime();
            System.gc();
            collectingNanos += System.nanoTime() - begin;
        }
        if (workload.flag("gated")) {
            System.out.println("done " + collectingNanos);
            System.in.read();
        }
        Workload.sink = alive.size() + ballast.length;
    }

    static byte[] classFile(String name) throws IOException {
        try (InputStream in = DyingLoaders.class.getResourceAsStream(name)) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return bytes;
        }
    }
}
