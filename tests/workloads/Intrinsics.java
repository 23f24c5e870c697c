import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * "actor" repeats the job that a line of stdin names. A job is one call that the JIT replaces with
 * code of its own, which has no poll; those named "loop-" are ordinary counted loops. Each is first
 * made hot on a small input, and then the answer is "ok".
 */
public final class Intrinsics {
    interface Job {
        long call(Input input) throws Exception;
    }

    static final class Input {
        final byte[] bytes, same, out, base64;
        final char[] chars, sameChars, outChars;
        final int[] ints, outInts;
        final String latin, sameLatin, wide, sameWide;
        final BigInteger number;
        String needle = "needle", nearMiss = "aaaaaaaaaaaaaaaaaaaab", wideNeedle = "\u5de5b";

        Input(int size) {
            bytes = new byte[size];
            Arrays.fill(bytes, (byte) 'a');
            same = bytes.clone();
            out = new byte[2 * size];
            base64 = Base64.getEncoder().encode(bytes);
            latin = new String(bytes, StandardCharsets.ISO_8859_1);
            sameLatin = new String(bytes, StandardCharsets.ISO_8859_1);
            wide = latin + '\u5de5';
            sameWide = latin + '\u5de5';
            chars = latin.toCharArray();
            sameChars = chars.clone();
            outChars = new char[size];
            ints = new int[size / 4];
            outInts = new int[size / 4];
            // Larger numbers are multiplied in parts.
            number = new BigInteger(Math.min(size * 4, 2400), new Random(1));
        }
    }

    static volatile Runnable current;
    static volatile long sink;
    static volatile Object kept;

    static long keep(Object result) {
        kept = result;
        return 0;
    }

    static Job digest(String algorithm) throws Exception {
        MessageDigest digest = MessageDigest.getInstance(algorithm);
        return in -> keep(digest.digest(in.bytes));
    }

    static Job cipher(String mode) throws Exception {
        Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
        SecretKeySpec key = new SecretKeySpec(new byte[16], "AES");
        ByteBuffer nonce = ByteBuffer.allocate(16);
        return in -> {
            nonce.putLong(0, nonce.getLong(0) + 1);
            cipher.init(Cipher.ENCRYPT_MODE, key, mode.equals("GCM")
                    ? new GCMParameterSpec(128, nonce.array()) : new IvParameterSpec(nonce.array()));
            return cipher.doFinal(in.bytes, 0, in.bytes.length, in.out);
        };
    }

    static Job job(String name) throws Exception {
        switch (name) {
        case "index-of": return in -> in.latin.indexOf(in.needle);
        case "index-of-constant": return in -> in.latin.indexOf("needle");
        case "index-of-long-constant": return in -> in.latin.indexOf("a needle of over 16 bytes");
        case "index-of-near-miss": return in -> in.latin.indexOf(in.nearMiss);
        case "index-of-wide": return in -> in.wide.indexOf(in.wideNeedle);
        case "index-of-mixed": return in -> in.wide.indexOf(in.needle);
        case "index-of-char": return in -> in.latin.indexOf('b');
        case "index-of-wide-char": return in -> in.wide.indexOf('b');
        case "equals": return in -> in.latin.equals(in.sameLatin) ? 1 : 0;
        case "compare": return in -> in.latin.compareTo(in.sameLatin);
        case "compare-wide": return in -> in.wide.compareTo(in.sameWide);
        case "compare-mixed": return in -> in.latin.compareTo(in.wide);
        case "equal-bytes": return in -> Arrays.equals(in.bytes, in.same) ? 1 : 0;
        case "equal-chars": return in -> Arrays.equals(in.chars, in.sameChars) ? 1 : 0;
        case "mismatch": return in -> ByteBuffer.wrap(in.bytes).compareTo(ByteBuffer.wrap(in.same));
        case "hash-bytes": return in -> Arrays.hashCode(in.bytes);
        case "hash-ints": return in -> Arrays.hashCode(in.ints);
        case "compress": return in -> keep(new String(in.chars));
        case "inflate": return in -> {
            in.latin.getChars(0, in.outChars.length, in.outChars, 0);
            return 0;
        };
        case "decode-utf8": return in -> keep(new String(in.bytes, StandardCharsets.UTF_8));
        case "encode-latin": return in -> keep(StandardCharsets.ISO_8859_1.newEncoder()
                .encode(CharBuffer.wrap(in.chars), ByteBuffer.wrap(in.out), true));
        case "new-array": return in -> keep(new byte[in.bytes.length / 16]);
        case "clone": return in -> keep(in.bytes.clone());
        case "fill": return in -> {
            Arrays.fill(in.out, (byte) 1);
            return 0;
        };
        case "sort": return in -> {
            for (int i = 0; i < in.outInts.length; i++) {
                in.outInts[i] = i * 0x9e3779b9;
            }
            Arrays.sort(in.outInts);
            return 0;
        };
        case "crc32": return in -> {
            CRC32 sum = new CRC32();
            sum.update(in.bytes, 0, in.bytes.length);
            return sum.getValue();
        };
        case "adler32": return in -> {
            Adler32 sum = new Adler32();
            sum.update(in.bytes, 0, in.bytes.length);
            return sum.getValue();
        };
        case "base64-encode": return in -> Base64.getEncoder().encode(in.bytes, in.out);
        case "base64-decode": return in -> Base64.getDecoder().decode(in.base64, in.out);
        case "multiply": return in -> keep(in.number.multiply(in.number.negate()));
        case "MD5": case "SHA-1": case "SHA-256": case "SHA-512": return digest(name);
        case "CBC": case "CTR": case "GCM": return cipher(name);
        case "loop-sum": return in -> {
            long sum = 0;
            for (int i = 0; i < in.bytes.length; i++) {
                sum = sum * 33 + (in.bytes[i] ^ sum >>> 7);
            }
            return sum;
        };
        case "loop-vector": return in -> {
            for (int i = 0; i < in.ints.length; i++) {
                in.outInts[i] = in.outInts[i] * in.ints[i] + 7;
            }
            return 0;
        };
        case "loop-widen": return in -> {
            for (int i = 0; i < in.bytes.length; i++) {
                in.outChars[i] = (char) (in.bytes[i] & 0xff);
            }
            return 0;
        };
        case "loop-search": return in -> {
            for (int i = 0; i < in.bytes.length; i++) {
                if (in.bytes[i] != in.same[i]) {
                    return i;
                }
            }
            return -1;
        };
        default: throw new IllegalArgumentException(name);
        }
    }

    static void perform(Job job, Input input) {
        try {
            sink = job.call(input);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    static void rest() {
        java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
    }

    public static void main(String[] args) throws Exception {
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
        Input small = new Input(256);
        Input large = new Input(Integer.getInteger("kilobytes", 1024) << 10);
        current = Intrinsics::rest;
        Thread actor = new Thread(() -> {
            while (true) {
                current.run();
            }
        }, "actor");
        actor.setDaemon(true);
        actor.start();
        for (String line; (line = lines.readLine()) != null; System.out.println("ok")) {
            current = Intrinsics::rest;
            if (!line.equals("park")) {
                Job job = job(line);
                for (int i = 0; i < 3000; i++) {
                    perform(job, small);
                }
                current = () -> perform(job, large);
            }
        }
    }
}
