/* Stacks of real JVMs, stopped at random instructions. No frame may ever be wrong. */
#include "unit.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "real_jvm.h"

#define DEPTH 32
#define PATIENCE_NS (60 * NS_PER_S)
#define NO_INLINING(method) " -XX:CompileCommand=dontinline,KnownStacks::" method
#define DIRECTIVES "build/unit/directives.json"
#define C2_ONLY " -XX:-TieredCompilation -XX:CompileThreshold=300"
#define COMPILE_SOON " -XX:CompileCommand=quiet -Xbatch -XX:+UseSerialGC"

static const char *source_line(int32_t number)
{
	static char line[256];
	FILE *source = fopen(KNOWN_STACKS, "re");

	while (number--)
		assert_non_null(fgets(line, sizeof(line), source));
	fclose(source);
	return line;
}

static bool is_ours(const struct frame *frame)
{
	return !strncmp(frame->name, "KnownStacks", strlen("KnownStacks"));
}

/*
 * "[checksum#4 inlinedCaller+4 loop~": compiled with its tier, inlined, interpreted, $stub,
 * @native.
 */
static void describe(const struct frame *frames, size_t depth, struct text *text)
{
	text_clear(text);
	text_add(text, "[");
	for (size_t i = 0; i < depth; i++) {
		const char *name = frames[i].name;

		text_addf(text, "%s%c%.0d ",
			  frame_is_java(&frames[i]) ? strrchr(name, '.') + 1 : name,
			  "~#+$@"[frames[i].kind], frames[i].tier);
	}
}

/* A caller's line must be one that calls the frame before it. */
static void check_callers(const struct frame *frames, size_t depth, const char *stack)
{
	for (size_t i = 1; i < depth; i++) {
		if (!is_ours(&frames[i]) || !frame_is_java(&frames[i - 1]))
			continue;

		char *call = xasprintf("%s(", strrchr(frames[i - 1].name, '.') + 1);

		if (!frames[i].line || !strstr(source_line(frames[i].line), call))
			fail_msg("line %d does not call %s in %s", frames[i].line, call, stack);
		free(call);
	}
}

/* Checks every stack of a scene, until `count` of them have held `expected`. */
static void watch(struct real_jvm *real, const char *scene, const char *expected, int count)
{
	struct jvm_thread actor = real_jvm_thread(real, "actor");
	int64_t deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	struct frame frames[DEPTH];
	struct text stack = {0};

	real_jvm_tell(real, scene);
	while (count) {
		struct jvm_snapshot snapshot = real_jvm_snapshot(real, actor);
		size_t depth = jvm_unwind(real->jvm, &snapshot, frames, DEPTH);

		describe(frames, depth, &stack);
		check_callers(frames, depth, text_str(&stack));
		if (depth && frames[0].kind == FRAME_INLINED &&
		    !jvm_info_flag_is_set(jvm_describe(real->jvm), "DebugNonSafepoints"))
			fail_msg("the inlined method is a guess in %s", text_str(&stack));
		count -= strstr(text_str(&stack), expected) != NULL;
		if (clock_ns(CLOCK_MONOTONIC) > deadline)
			fail_msg("JDK %s: no \"%s\" in %s", jvm_describe(real->jvm)->version,
				 expected, text_str(&stack));
		usleep(200);
	}
	text_free(&stack);
}

TEST(compiled_code_stubs_and_vm_code_lead_to_their_callers)
{
	for (const char *const *jdk = real_jdks; *jdk; jdk++) {
		struct real_jvm real = real_jvm_start(
			*jdk, COMPILE_SOON C2_ONLY NO_INLINING("checksum") NO_INLINING("copy")
				      NO_INLINING("loop") NO_INLINING("even") NO_INLINING("odd"));
		bool has_symbols = !strstr(*jdk, "stripped");

		watch(&real, "park", has_symbols ? "Unsafe_Park@ park" : "libjvm.so@ park", 1);
		watch(&real, "loop", "checksum#4 inlinedCaller+4 loop#4 play", 10);
		watch(&real, "copy", "$ copy#4 play", 10);
		watch(&real, "allocate", "@ allocate", 10);
		watch(&real, "calls", "even#4 odd#4 even#4", 50);
		real_jvm_stop(&real);
	}
}

TEST(interpreted_frames_are_decoded)
{
	for (const char *const *jdk = real_jdks; *jdk; jdk++) {
		struct real_jvm real = real_jvm_start(*jdk, "-Xint");

		watch(&real, "loop", "checksum~ inlinedCaller~ loop~ play~ run~", 10);
		watch(&real, "copy", "@ arraycopy~ copy~ play~ run~", 5);
		watch(&real, "calls", "even~ odd~ even~", 100);
		real_jvm_stop(&real);
	}
}

TEST(compiled_and_interpreted_frames_alternate)
{
	for (const char *const *jdk = real_jdks; *jdk; jdk++) {
		struct real_jvm real = real_jvm_start(
			*jdk, COMPILE_SOON
			" -XX:TieredStopAtLevel=3 -XX:CompileCommand=exclude,KnownStacks::odd");

		watch(&real, "calls", "odd~ even#3 odd~ even#3", 30);
		real_jvm_stop(&real);
	}
}

#define INLINED_LOOP \
	COMPILE_SOON C2_ONLY NO_INLINING("loop") " -XX:CompileCommand=inline,KnownStacks::checksum"

TEST(a_running_inlined_method_is_named_only_with_debug_non_safepoints)
{
	struct real_jvm real = real_jvm_start("17", INLINED_LOOP);

	watch(&real, "loop", "[loop#4 play", 50);
	real_jvm_stop(&real);
	real = real_jvm_start("17", INLINED_LOOP
			      " -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints");
	watch(&real, "loop", "[checksum+4 inlinedCaller+4 loop#4 play", 10);
	real_jvm_stop(&real);
}

/* As when the code that ran has been freed, and other code has taken its place. */
TEST(a_method_whose_frame_is_not_on_the_stack_is_not_named)
{
	struct real_jvm real = real_jvm_start("17", INLINED_LOOP);
	struct jvm_thread actor = real_jvm_thread(&real, "actor");
	struct jvm_snapshot snapshot;
	struct frame frames[DEPTH];
	char other_stack[1024];

	watch(&real, "loop", "[loop#4 play", 1);
	do
		snapshot = real_jvm_snapshot(&real, actor);
	while (jvm_unwind(real.jvm, &snapshot, frames, DEPTH) < 2 ||
	       frames[0].kind != FRAME_COMPILED);
	snapshot.stack = memset(other_stack, 1, sizeof(other_stack));
	snapshot.stack_size = sizeof(other_stack);
	assert_int_equal(jvm_unwind(real.jvm, &snapshot, frames, DEPTH), 0);
	real_jvm_stop(&real);
}

static struct jvm_compiled running_method(struct real_jvm *real, const char *name)
{
	struct jvm_thread actor = real_jvm_thread(real, "actor");
	struct jvm_compiled compiled;

	while (!jvm_compiled_method(real->jvm, real_jvm_snapshot(real, actor).pc, &compiled) ||
	       strcmp(compiled.name, name) != 0)
		usleep(200);
	return compiled;
}

/* Where the flag is kept changed in JDK 21, and again in 24. */
TEST(a_method_that_c2_refuses_says_so)
{
	static const char *const jdks[] = {"17", "21", "26"};
	FILE *directives = fopen(DIRECTIVES, "we");

	fputs("{match: \"KnownStacks.checksum\", c2: {Exclude: true}}", directives);
	fclose(directives);
	for (size_t i = 0; i < ARRAY_SIZE(jdks); i++) {
		struct real_jvm real = real_jvm_start(
			jdks[i],
			COMPILE_SOON NO_INLINING("checksum") NO_INLINING(
				"odd") " -XX:+UnlockDiagnosticVMOptions -XX:CompilerDirectivesFile=" DIRECTIVES);

		watch(&real, "loop", "[checksum#1", 1);
		assert_true(running_method(&real, "KnownStacks.checksum").not_c2_compilable);
		watch(&real, "calls", "odd#4", 1);
		assert_false(running_method(&real, "KnownStacks.odd").not_c2_compilable);
		real_jvm_stop(&real);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compiled_code_stubs_and_vm_code_lead_to_their_callers),
		cmocka_unit_test(interpreted_frames_are_decoded),
		cmocka_unit_test(compiled_and_interpreted_frames_alternate),
		cmocka_unit_test(a_running_inlined_method_is_named_only_with_debug_non_safepoints),
		cmocka_unit_test(a_method_whose_frame_is_not_on_the_stack_is_not_named),
		cmocka_unit_test(a_method_that_c2_refuses_says_so),
	};

	return cmocka_run_group_tests_name("Java stacks", tests, NULL, NULL);
}
