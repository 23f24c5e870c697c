/**
 * workers=2 threads run one method that is full of branches, and share no data.
 * With fill=true, other code then fills a small code cache.
 */
final class SharedMethod {
    private static long score(long seed) {
        long score = 0;
        for (int i = 0; i < 1000; i++) {
            seed = seed * 6364136223846793005L + 1;
            if (i % 2 == 0) {
                score += seed >>> 60;
            } else if (i % 3 == 0) {
                score ^= seed;
            }
        }
        return score;
    }

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(args);
        for (int i = 0; i < workload.number("workers", 2); i++) {
            Workload.repeat("worker-" + i, () -> {
                if (score(System.nanoTime()) == 42) {
                    Workload.sink++;
                }
            });
        }
        for (int i = 0; workload.flag("fill") && i < 200; i++) {
            WarmService.serve();
        }
        workload.run();
    }
}
