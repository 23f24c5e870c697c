import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Every way to wait for work. The sleeps are long, and none of them is a stall. */
public final class StallIdlers {
    private static final Object MAILBOX = new Object();
    private static final Object TURN = new Object();

    static ServerSocketChannel startAcceptors() throws Exception {
        ServerSocketChannel server = ServerSocketChannel.open()
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        for (int i = 0; i < 3; i++) {
            Workload.repeat("acceptor-" + i, () -> server.accept().close());
        }
        return server;
    }

    /** They take turns at a queue, under a monitor of their own. */
    static BlockingQueue<Object> startFollowers() throws InterruptedException {
        BlockingQueue<Object> queue = new LinkedBlockingQueue<>();
        for (int i = 0; i < 3; i++) {
            Workload.repeat("follower-" + i, () -> {
                synchronized (TURN) {
                    queue.take();
                }
                Thread.sleep(1);
            });
        }
        return queue;
    }

    static void startSleepers() throws Exception {
        Selector selector = Selector.open();
        Workload.repeat("selector", () -> selector.select(30));
        Workload.repeat("napper", () -> Thread.sleep(40));
        Workload.repeat("postman", () -> {
            synchronized (MAILBOX) {
                MAILBOX.wait();
            }
        });
        new Timer(true).schedule(new TimerTask() {
            @Override
            public void run() {
                synchronized (MAILBOX) {
                    MAILBOX.notify();
                }
            }
        }, 0, 35);
    }

    public static void main(String[] args) throws Exception {
        ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(200);
        ScheduledExecutorService later = Executors.newScheduledThreadPool(2);
        ServerSocketChannel server = startAcceptors();
        BlockingQueue<Object> queue = startFollowers();
        pool.prestartAllCoreThreads();
        startSleepers();
        Workload.Task request = () -> {
            CompletableFuture<Object> answer = new CompletableFuture<>();
            later.schedule(() -> answer.complete(""), 20, TimeUnit.MILLISECONDS);
            for (int i = 0; i < 20; i++) {
                pool.submit(() -> { }).get();
            }
            new Socket(server.socket().getInetAddress(), server.socket().getLocalPort()).close();
            queue.add("");
            answer.get();
        };
        request.run();
        new Workload(args).run(request);
        System.exit(0);
    }
}
