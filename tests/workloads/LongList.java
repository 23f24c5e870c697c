import java.lang.ref.WeakReference;

/**
 * Each young collection copies one list of thousands=2000 nodes. Only one GC worker at a time can
 * do that, and the others spin and yield as they look for work.
 */
public final class LongList {
    static final class Node {
        Node next;
    }

    static Node head;
    static volatile Object garbage;

    static void replaceList(int nodes) {
        head = null;
        for (int i = 0; i < nodes; i++) {
            Node node = new Node();
            node.next = head;
            head = node;
        }
    }

    /** A weak reference is cleared by the next collection. */
    static void allocateUntilCollected() {
        WeakReference<Object> witness = new WeakReference<>(new Object());
        while (witness.get() != null) {
            garbage = new byte[32 << 10];
        }
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        int nodes = workload.number("thousands", 2000) * 1000;
        Workload.repeat("builder", () -> {
            replaceList(nodes);
            allocateUntilCollected();
        });
        workload.run();
    }
}
