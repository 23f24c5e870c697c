#include "base/diag.h"
#include "capture/capture.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "views/json/json.h"
#include "views/text/diagnosis.h"
#include "views/text/printer.h"
#include "views/words/diagnosis.h"
#include "views/words/names.h"

#define SCREEN_INTERVAL_NS NS_PER_S
#define PRINTED_INTERVAL_NS (2 * NS_PER_S)
#define KEYS_AT_ONCE 64

struct top {
	struct printer printer;
	int64_t interval_ns, duration_ns;
	int64_t due_ns;
	size_t untraced;

	bool is_on_screen;
	struct screen screen;
	enum key keys[KEYS_AT_ONCE]; /* since it was last drawn */
	size_t key_count;
};

static struct top *top_of(struct sink *sink)
{
	return container_of(printer_of(sink), struct top, printer);
}

static void on_untraced(struct sink *sink, const struct jvm_info *jvm UNUSED)
{
	top_of(sink)->untraced++;
}

static void on_untraced_gone(struct sink *sink, uint32_t id UNUSED)
{
	top_of(sink)->untraced--;
}

/* Its row goes, and how it ended may be what somebody is watching for. */
static void on_jvm_gone(struct sink *sink UNUSED, const struct jvm_summary *jvm)
{
	struct text words = {0};

	if (!jvm->exited)
		return;
	words_health(&words, &jvm->diagnosis);
	diag_info("Exited: %s", text_str(&words));
	text_free(&words);
}

static bool read_keys(struct top *top)
{
	terminal_take();

	bool is_stale = terminal_needs_redrawing();

	for (enum key key; top->key_count < KEYS_AT_ONCE && (key = terminal_read_key());) {
		if (key == KEY_QUIT)
			capture_interrupt(true);
		top->keys[top->key_count++] = key;
	}
	return is_stale || top->key_count;
}

static bool wants_standings(struct sink *sink, int64_t now_ns)
{
	struct top *top = top_of(sink);
	bool is_due = now_ns >= top->due_ns;

	if (is_due)
		top->due_ns = now_ns - now_ns % top->interval_ns + top->interval_ns;
	if (top->duration_ns > now_ns)
		top->due_ns = MIN(top->due_ns, top->duration_ns);
	return (top->is_on_screen && read_keys(top)) || is_due;
}

static void add_title(struct text *out, const struct top *top, size_t count)
{
	words_time_of_day(out, top->printer.start.wall_ns + top->printer.now_ns, false, false);
	text_addf(out, "  %zu JVM%s over the last %s", count, PLURAL(count),
		  DURATION(top->printer.now_ns));
	if (top->untraced)
		text_addf(out, "; %zu more cannot be traced: see `whystw list`", top->untraced);
}

static void draw(struct top *top, struct jvm_summary *const *jvms, size_t count)
{
	struct text title = {0}, message = {0}, screen = {0};

	/* After a first moment, every JVM would look healthy. */
	if (top->printer.now_ns < MIN(top->interval_ns, SCREEN_INTERVAL_NS)) {
		text_add(&title, "Watching...");
		count = 0;
	} else {
		add_title(&title, top, count);
	}
	terminal_last_message(&message);

	struct standings standings = {jvms, count, text_str(&title), text_str(&message)};

	for (size_t i = 0; i < top->key_count; i++)
		screen_press(&top->screen, top->keys[i], &standings);
	top->key_count = 0;
	top->screen.colour = top->printer.colour;
	screen_draw(&screen, &top->screen, &standings, terminal_size());
	terminal_draw(&screen);
	text_free(&title);
	text_free(&message);
	text_free(&screen);
}

static void on_standings(struct sink *sink, struct jvm_summary *const *jvms, size_t count)
{
	struct top *top = top_of(sink);
	struct text *out = &top->printer.pending;

	if (top->is_on_screen)
		return draw(top, jvms, count);
	for (size_t i = 0; top->printer.json && i < count; i++) {
		json_diagnosis(out, &jvms[i]->diagnosis);
		printer_add_origin(&top->printer, jvms[i]->info, top->printer.now_ns);
	}
	if (!top->printer.json) {
		add_title(out, top, count);
		text_add(out, "\n");
		text_jvm_table(out, jvms, count, ANY_WIDTH, top->printer.colour);
		text_add(out, "\n");
	}
	printer_write(&top->printer);
}

/* Before the probes are taken out, which is slow. */
static int on_end(struct sink *sink UNUSED, const struct summary *summary UNUSED)
{
	terminal_leave();
	return 0;
}

int command_top(const struct options *options)
{
	bool is_on_screen = !options->json && !options->output && terminal_is_usable();
	struct top top = {
		.printer.sink = {.wishes.endless = true,
				 .untraced = on_untraced,
				 .untraced_gone = on_untraced_gone,
				 .jvm_gone = on_jvm_gone,
				 .wants_standings = wants_standings,
				 .standings = on_standings,
				 .end = on_end},
		.interval_ns = options->interval_ns
				       ?: (is_on_screen ? SCREEN_INTERVAL_NS : PRINTED_INTERVAL_NS),
		.duration_ns = options->duration_ns,
		.is_on_screen = is_on_screen,
	};

	top.due_ns = top.interval_ns;
	printer_init(&top.printer, options->json);

	int status = session_run(options, &top.printer.sink, &top.printer.out);

	terminal_leave();
	text_free(&top.printer.pending);
	return status;
}
