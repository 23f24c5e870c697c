/* Every intrinsic that can run long keeps its stack, and is told apart from a counted loop. */
#include "unit.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "real_jvm.h"

#define DEPTH 32
#define SAMPLES 5
#define PATIENCE_NS (30 * NS_PER_S)
#define OPTIONS                                                                        \
	"-XX:CompileCommand=quiet -Xbatch -XX:+UseSerialGC -XX:-TieredCompilation "    \
	"-XX:CompileThreshold=1000 -XX:CompileCommand=dontinline,Intrinsics::lambda* " \
	"-XX:CompileCommand=dontinline,Intrinsics::perform"

enum {
	NEVER = 999, /* a counted loop */
	MAYBE = 998, /* a stub, native code or a loop, by the release and the processor */
};

static const struct job {
	const char *name;
	int inlined_from; /* the first of the tests' JDKs in which C2 inlines an intrinsic for it */
} jobs[] = {
	{"index-of", 8},
	{"index-of-constant", 8},
	{"index-of-long-constant", 8},
	{"index-of-wide", 8},
	{"index-of-near-miss", 8},
	{"index-of-mixed", 8},
	{"index-of-char", 17},
	{"index-of-wide-char", 11},
	{"equals", 8},
	{"compare", 8},
	{"compare-wide", 8},
	{"compare-mixed", 8},
	{"equal-bytes", 11},
	{"equal-chars", 8},
	{"hash-bytes", 21},
	{"hash-ints", 21},
	{"compress", 11},
	{"inflate", 11},
	{"encode-latin", 8},
	{"new-array", 8},
	{"decode-utf8", MAYBE},
	{"mismatch", MAYBE},
	{"clone", MAYBE},
	{"fill", MAYBE},
	{"sort", MAYBE},
	{"crc32", MAYBE},
	{"adler32", MAYBE},
	{"base64-encode", MAYBE},
	{"base64-decode", MAYBE},
	{"multiply", MAYBE},
	{"MD5", MAYBE},
	{"SHA-1", MAYBE},
	{"SHA-256", MAYBE},
	{"SHA-512", MAYBE},
	{"CBC", MAYBE},
	{"CTR", MAYBE},
	{"GCM", MAYBE},
	{"loop-sum", NEVER},
	{"loop-vector", NEVER},
	{"loop-widen", NEVER},
	{"loop-search", NEVER},
};

static bool has_frame(const struct frame *frames, size_t depth, const char *prefix)
{
	for (size_t i = 0; i < depth; i++)
		if (starts_with(frames[i].name, prefix))
			return true;
	return false;
}

/* Only a sample at the very entry or exit of a method may lack its callers, so few may. */
static void watch(struct real_jvm *real, const struct job *job)
{
	const struct jvm_info *jvm = jvm_describe(real->jvm);
	struct jvm_thread actor = real_jvm_thread(real, "actor");
	int64_t deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	int whole = 0, cut = 0, inlined = 0;
	struct frame frames[DEPTH];

	real_jvm_tell(real, job->name);
	for (;
	     whole < SAMPLES + 4 * cut || (jvm->feature >= job->inlined_from && inlined < SAMPLES);
	     usleep(300)) {
		struct jvm_snapshot snapshot = real_jvm_snapshot(real, actor);
		size_t depth = jvm_unwind(real->jvm, &snapshot, frames, DEPTH);

		if (cut > 100 || clock_ns(CLOCK_MONOTONIC) > deadline)
			fail_msg("JDK %s, %s: %d whole stacks, %d cut, %d in an inlined intrinsic",
				 jvm->version, job->name, whole, cut, inlined);
		/*
		 * Unless the job is native code, it rests or waits for the compiler or collector.
		 */
		if (snapshot.anchor[0] && !has_frame(frames, depth, "java.util.zip."))
			continue;
		if (!has_frame(frames, depth, "Intrinsics.perform")) {
			cut++;
			continue;
		}
		whole++;
		inlined += frames[0].kind == FRAME_STUB && strstr(frames[0].name, "inlined");
	}
	if (job->inlined_from == NEVER && inlined)
		fail_msg("JDK %s takes %s for an intrinsic", jvm->version, job->name);
}

static void watch_jobs(const char *jdk, const char *options, bool only_string_intrinsics)
{
	struct real_jvm real = real_jvm_run("Intrinsics", jdk, options);

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		if (!only_string_intrinsics || jobs[i].inlined_from != MAYBE ||
		    !strcmp(jobs[i].name, "SHA-512"))
			watch(&real, &jobs[i]);
	real_jvm_stop(&real);
}

TEST(intrinsics_keep_their_stacks)
{
	watch_jobs("8", OPTIONS, true);
	watch_jobs("25", OPTIONS, false);
}

/* Only WHYSTW_MATRIX=1 runs it. */
TEST(so_they_do_on_every_jdk)
{
	if (!getenv("WHYSTW_MATRIX"))
		skip();
	for (const char *const *jdk = real_jdks; *jdk; jdk++)
		watch_jobs(*jdk, OPTIONS, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intrinsics_keep_their_stacks),
		cmocka_unit_test(so_they_do_on_every_jdk),
	};

	return cmocka_run_group_tests_name("Intrinsics", tests, NULL, NULL);
}
