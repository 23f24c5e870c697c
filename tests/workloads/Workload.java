import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * What every workload shares. Arguments are NAME=VALUE; all workloads take these:
 *
 * <pre>
 * seconds=120   exit this long after the start
 * request=      deadlocks (an empty safepoint, the default), dump, gc or none
 * pause=20      mean milliseconds between requests; 0 is back to back
 * count=        print "done NANOS" after this many requests, and make no more. NANOS is how long
 *               they took by the workload's own clock, less the pauses that it meant to make
 * gated=false   once ready, wait for a line on stdin before the first request
 * </pre>
 *
 * A workload prints "thread TID NAME" for each thread, then "ready PID" once it is warm.
 */
final class Workload {
    interface Task {
        void run() throws Exception;
    }

    /** Results go here, so that the compiler keeps the work. */
    static volatile long sink;

    private final Map<String, String> arguments = new HashMap<>();
    private final long startNanos = System.nanoTime();

    Workload(String[] args) {
        for (String arg : args) {
            String[] pair = arg.split("=", 2);
            arguments.put(pair[0], pair[1]);
        }
    }

    String text(String name, String fallback) {
        return arguments.getOrDefault(name, fallback);
    }

    int number(String name, int fallback) {
        return Integer.parseInt(text(name, Integer.toString(fallback)));
    }

    boolean flag(String name) {
        return Boolean.parseBoolean(text(name, "false"));
    }

    /** Runs the task once on a new thread, and returns when that thread has announced itself. */
    static Thread start(String name, Task task) throws InterruptedException {
        CountDownLatch announced = new CountDownLatch(1);
        Thread thread = new Thread(() -> {
            try {
                String printable = name.replaceAll("[^ -~]", "?");
                say("thread " + procLink("thread-self") + " " + printable);
                announced.countDown();
                task.run();
            } catch (Throwable e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        announced.await();
        return thread;
    }

    static Thread repeat(String name, Task task) throws InterruptedException {
        return start(name, () -> {
            while (true) {
                task.run();
            }
        });
    }

    static void startParked(int count) {
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(null, () -> {
                while (true) {
                    LockSupport.park();
                }
            }, "parked-" + i, 256 << 10);
            thread.setDaemon(true);
            thread.start();
        }
    }

    /** Says "ready", requests safepoints, and returns when the time is up. */
    void run() throws Exception {
        run(request(text("request", "deadlocks")));
    }

    /** The same, with a request of the workload's own. */
    void run(Task request) throws Exception {
        CountDownLatch gate = new CountDownLatch(1);
        if (request != null) {
            start("requester", () -> {
                gate.await();
                requestRepeatedly(request);
            });
        }
        say("ready " + procLink("self"));
        if (flag("gated")) {
            System.in.read();
        }
        gate.countDown();
        long elapsedMillis = (System.nanoTime() - startNanos) / 1_000_000;
        Thread.sleep(Math.max(0, number("seconds", 120) * 1000L - elapsedMillis));
    }

    private void requestRepeatedly(Task request) throws Exception {
        long pauseNanos = number("pause", 20) * 1_000_000L;
        long begin = System.nanoTime();
        long rested = 0;
        for (int left = number("count", Integer.MAX_VALUE); left > 0; left--) {
            request.run();
            // A random pause keeps the requests from falling into step with a fault.
            long rest = (long) (pauseNanos * (0.5 + Math.random()));
            LockSupport.parkNanos(rest);
            rested += rest;
        }
        say("done " + (System.nanoTime() - begin - rested));
    }

    private static Task request(String kind) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        switch (kind) {
        case "deadlocks":
            return threads::findMonitorDeadlockedThreads;
        case "dump":
            return Thread::getAllStackTraces;
        case "gc":
            return System::gc;
        case "none":
            return null;
        default:
            throw new IllegalArgumentException("request=" + kind);
        }
    }

    /** In one write, so that a line of the VM's own cannot split it. */
    private static void say(String line) {
        System.out.print(line + "\n");
    }

    private static String procLink(String name) throws IOException {
        return Files.readSymbolicLink(Paths.get("/proc", name)).getFileName().toString();
    }
}
