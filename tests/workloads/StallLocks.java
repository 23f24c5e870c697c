import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * In each request, "refresher" takes a lock and is slow, and then "requester" and the "waiter-N"s
 * want that lock.
 *
 * <pre>
 * lock=monitor   or reentrant, readers, class, or chain: a monitor whose holder waits for another
 * slow=spin      or sleep, or socket
 * millis=150     for this long
 * inside=true    false: it is slow before it takes the lock, and nobody waits for that
 * waiters=2
 * deadlock=      monitors or locks: instead of all that, two threads take two in opposite orders
 * </pre>
 */
public final class StallLocks {
    static final class OrderCache {
    }

    static final class PriceList {
    }

    /** Loaded afresh for each request. */
    public static final class Tariffs {
        static {
            ((Runnable) System.getProperties().get("initialiser")).run();
        }
    }

    interface Guard {
        void run(Workload.Task task) throws Exception;
    }

    private static final OrderCache CACHE = new OrderCache();
    private static final PriceList PRICES = new PriceList();
    private static final Semaphore HELD = new Semaphore(0);
    private static volatile ClassLoader loader;
    private static Socket socket;
    private static String slow;
    private static int millis;

    static void fetchPrices() throws Exception {
        if (slow.equals("spin")) {
            for (long end = System.nanoTime() + millis * 1_000_000L; System.nanoTime() < end;) {
                for (int i = 0; i < 5000; i++) {
                    Workload.sink += i;
                }
            }
        } else if (slow.equals("sleep")) {
            Thread.sleep(millis);
        } else {
            socket.getOutputStream().write(1);
            socket.getInputStream().read();
        }
    }

    static void startSlowServer() throws Exception {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        socket = new Socket(server.getInetAddress(), server.getLocalPort());
        Socket peer = server.accept();
        Workload.repeat("price-server", () -> {
            peer.getInputStream().read();
            Thread.sleep(millis);
            peer.getOutputStream().write(1);
        });
    }

    static void withMonitor(Object monitor, Workload.Task task) throws Exception {
        synchronized (monitor) {
            task.run();
        }
    }

    static void withLock(Lock lock, Workload.Task task) throws Exception {
        lock.lock();
        try {
            task.run();
        } finally {
            lock.unlock();
        }
    }

    static void useTariffs() throws Exception {
        Class.forName("StallLocks$Tariffs", true, loader);
    }

    static void initialiseTariffs(Workload.Task task) throws Exception {
        URL classes = StallLocks.class.getProtectionDomain().getCodeSource().getLocation();
        loader = new URLClassLoader(new URL[] {classes}, null);
        System.getProperties().put("initialiser", (Runnable) () -> {
            try {
                task.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
        useTariffs();
    }

    /** The lock that "refresher" has is one that "middleman" waits for, with the wanted one held. */
    static Guard chain() throws InterruptedException {
        Semaphore go = new Semaphore(0);
        Semaphore holds = new Semaphore(0);
        Workload.repeat("middleman", () -> {
            go.acquire();
            withMonitor(CACHE, () -> {
                holds.release();
                StallFelt.timed(() -> withMonitor(PRICES, () -> { }));
            });
        });
        return task -> withMonitor(PRICES, () -> {
            go.release();
            holds.acquire();
            task.run();
        });
    }

    /** How the lock is held, and how it is wanted. */
    static Guard[] guards(String kind) throws InterruptedException {
        Guard monitor = task -> withMonitor(CACHE, task);
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        Lock lock = new ReentrantLock();
        switch (kind) {
        case "monitor":
            return new Guard[] {monitor, monitor};
        case "reentrant":
            return new Guard[] {task -> withLock(lock, task), task -> withLock(lock, task)};
        case "readers":
            return new Guard[] {
                task -> withLock(shared.readLock(), task),
                task -> withLock(shared.writeLock(), task)};
        case "class":
            return new Guard[] {StallLocks::initialiseTariffs, task -> useTariffs()};
        case "chain":
            return new Guard[] {chain(), monitor};
        default:
            throw new IllegalArgumentException("lock=" + kind);
        }
    }

    static void deadlock(String kind) throws InterruptedException {
        Lock first = new ReentrantLock();
        Lock second = new ReentrantLock();
        boolean monitors = kind.equals("monitors");
        Guard[] guards = {
            monitors ? task -> withMonitor(CACHE, task) : task -> withLock(first, task),
            monitors ? task -> withMonitor(PRICES, task) : task -> withLock(second, task)};
        CountDownLatch bothHold = new CountDownLatch(2);
        for (int i = 0; i < 2; i++) {
            Guard outer = guards[i];
            Guard inner = guards[1 - i];
            Workload.start("transfer-" + i, () -> outer.run(() -> {
                bothHold.countDown();
                bothHold.await();
                inner.run(() -> { });
            }));
        }
    }

    static Workload.Task contention(Workload workload) throws InterruptedException {
        Guard[] guards = guards(workload.text("lock", "monitor"));
        boolean inside = Boolean.parseBoolean(workload.text("inside", "true"));
        int waiters = workload.number("waiters", 2);
        Semaphore refresh = new Semaphore(0);
        Semaphore go = new Semaphore(0);
        Semaphore served = new Semaphore(0);
        Workload.Task want = () -> StallFelt.timed(() -> guards[1].run(() -> { }));
        Workload.repeat("refresher", () -> {
            refresh.acquire();
            guards[0].run(() -> {
                HELD.release();
                if (inside) {
                    fetchPrices();
                }
            });
        });
        if (!inside) {
            Workload.repeat("fetcher", StallLocks::fetchPrices);
        }
        for (int i = 0; i < waiters; i++) {
            Workload.repeat("waiter-" + i, () -> {
                go.acquire();
                want.run();
                served.release();
            });
        }
        return () -> {
            refresh.release();
            HELD.acquire();
            go.release(waiters);
            want.run();
            served.acquire(waiters);
        };
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        String deadlock = workload.text("deadlock", "");
        slow = workload.text("slow", "spin");
        StallFelt.startPrinting();
        if (!deadlock.isEmpty()) {
            workload.run(() -> deadlock(deadlock));
            return;
        }
        if (slow.equals("socket")) {
            startSlowServer();
        }
        millis = 1;
        Workload.Task request = contention(workload);
        for (int i = 0; i < 5; i++) {
            request.run();
        }
        millis = workload.number("millis", 150);
        workload.run(request);
    }
}
