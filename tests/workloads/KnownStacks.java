import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs the scene named by each line of stdin on one thread, for tests that decode its stack. They
 * check each decoded line number against this file: every call is on a line that names its callee.
 */
public class KnownStacks {
    static final String[] THREAD_NAMES = {
        "http-nio-8080-exec-17", "caf\u00e9-au-lait-worker-3", "\u5de5\u4f5c-\ud83d\ude00-thread-number-9",
    };
    static final byte[] from = new byte[8 << 20];
    static final byte[] to = new byte[8 << 20];
    static volatile String scene = "park";
    static volatile long sink;
    static volatile Object kept;
    static int rounds = 200;

    static int innocent(int value) {
        return value * 31 + 7;
    }

    static long checksum(int count) {
        long sum = innocent(count);
        for (int i = 0; i < count; i++) {
            sum = sum * 33 + (i ^ sum >>> 7);
        }
        return sum;
    }

    static long inlinedCaller(int count) {
        return checksum(count) + 1;
    }

    static void loop() {
        sink = inlinedCaller(rounds * 100);
    }

    static void copy() {
        System.arraycopy(from, 0, to, 0, Math.min(rounds * 4000, to.length));
    }

    static void allocate() {
        kept = new byte[Math.min(rounds * 4000, 4 << 20)];
    }

    static int even(int depth) {
        return depth == 0 ? 1 : odd(depth - 1) + 1;
    }

    static int odd(int depth) {
        return depth == 0 ? 0 : even(depth - 1) + third(depth);
    }

    static int third(int depth) {
        return depth % 3 == 0 ? (int) System.nanoTime() & 1 : depth;
    }

    static void calls() {
        sink = even(5 + (int) (sink & 3));
    }

    static void park() {
        LockSupport.parkNanos(5_000_000);
    }

    static void play(String name) {
        if (name == "loop") {
            loop();
        } else if (name == "copy") {
            copy();
        } else if (name == "allocate") {
            allocate();
        } else if (name == "calls") {
            calls();
        } else {
            park();
        }
    }

    static class Actor extends Thread {
        @Override
        public void run() {
            while (true) {
                play(scene);
            }
        }
    }

    static class Sleeper extends Thread {
        @Override
        public void run() {
            while (true) {
                LockSupport.park();
            }
        }
    }

    static void start(Thread thread, String name) {
        thread.setName(name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));

        start(new Actor(), "actor");
        for (String name : THREAD_NAMES) {
            start(new Sleeper(), name);
        }
        for (String line; (line = input.readLine()) != null; System.out.println("ok")) {
            if (line.equals("gc")) {
                System.gc();
            } else if (line.equals("dump")) {
                Thread.getAllStackTraces();
            } else {
                scene = line.intern();
            }
        }
    }
}
