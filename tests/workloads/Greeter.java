import java.util.Scanner;

/** Collects three times at once, greets a line of its input, and exits with status=0. */
public final class Greeter {
    public static void main(String[] args) {
        for (int i = 0; i < 3; i++) {
            System.gc();
        }
        System.out.println("hello, " + new Scanner(System.in).nextLine());
        System.exit(new Workload(args).number("status", 0));
    }
}
