/** Runs its arguments as a child process, as a build tool runs its tests. */
public final class Forker {
    public static void main(String[] args) throws Exception {
        System.gc();
        System.exit(new ProcessBuilder(args).inheritIO().start().waitFor());
    }
}
