#include "logs/input/foreign.h"

#define SEARCHED_BYTES 8192

#define PACKED(format) "is compressed with " format ", which is not read: unpack it"
#define NO_LOG(what) "is " what ", not a GC or safepoint log"
#define THREAD_DUMP NO_LOG("a thread dump") ": it shows one instant, and no pauses"
#define HEAP_DUMP NO_LOG("a heap dump") ": open it in a heap analyser, such as Eclipse MAT"
#define CRASH_REPORT NO_LOG("a JVM's crash report (hs_err)") ": it has no lengths of pauses"
#define OLD_IBM "is an old IBM JVM's GC log, whose format is not read: those from J9 R26 on are"
#define JROCKIT "is a JRockit GC log, whose format is not read"

static const struct foreign_format formats[] = {
	{"\xfd\x37zXZ", SIGN_FIRST, PACKED("xz")},
	{"\x28\xb5\x2f\xfd", SIGN_FIRST, PACKED("zstd")},
	{"BZh", SIGN_FIRST, PACKED("bzip2")},
	{"PK\x03\x04", SIGN_FIRST, PACKED("zip")},
	{"\x04\x22\x4d\x18", SIGN_FIRST, PACKED("lz4")},
	{"7z\xbc\xaf", SIGN_FIRST, PACKED("7z")},
	{"FLR", SIGN_BINARY,
	 NO_LOG("a JFR recording") ": `jfr print --events jdk.GCPhasePause FILE` lists its pauses"},
	{"JAVA PROFILE 1.0.1", SIGN_BINARY, HEAP_DUMP},
	{"JAVA PROFILE 1.0.2", SIGN_BINARY, HEAP_DUMP},
	{"portable heap dump", SIGN_ANYWHERE, HEAP_DUMP},
	{"A fatal error has been detected by the Java", SIGN_ANYWHERE, CRASH_REPORT},
	{"An unexpected error has been detected by", SIGN_ANYWHERE, CRASH_REPORT},
	{"There is insufficient memory for the Java Runtime", SIGN_ANYWHERE, CRASH_REPORT},
	{"Full thread dump ", SIGN_ANYWHERE, THREAD_DUMP},
	{"java.lang.Thread.State: ", SIGN_ANYWHERE, THREAD_DUMP},
	{"\"threadDump\"", SIGN_ANYWHERE, THREAD_DUMP},
	{"1TISIGINFO", SIGN_ANYWHERE, THREAD_DUMP},
	{"<AF[", SIGN_ANYWHERE, OLD_IBM},
	{"<GC(", SIGN_ANYWHERE, OLD_IBM},
	{"<af type=", SIGN_ANYWHERE, OLD_IBM},
	{"<gc type=", SIGN_ANYWHERE, OLD_IBM},
	{"<con event=", SIGN_ANYWHERE, OLD_IBM},
	{"[memory ]", SIGN_ANYWHERE, JROCKIT},
	{"[gcpause]", SIGN_ANYWHERE, JROCKIT},
};

static bool has_sign(const struct foreign_format *format, const char *start, size_t length)
{
	size_t size = strlen(format->sign) + (format->place == SIGN_BINARY);

	return memmem(start, MIN(length, format->place == SIGN_ANYWHERE ? SEARCHED_BYTES : size),
		      format->sign, size);
}

const struct foreign_format *foreign_format_of(const char *start, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (has_sign(&formats[i], start, length))
			return &formats[i];
	}
	return NULL;
}
